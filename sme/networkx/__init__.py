"""sme as a backend of networkx."""

from typing import Any

_OPTIONS = {
    "beta : float": "A closed walk of length k counts beta**k / k!.",
    "rtol : float": "The relative error that is allowed on large graphs.",
    "seed : int": "Selects the random probes.",
    "device : str": "Where to compute, as sme.devices() lists it.",
}
_CENTRALITY = (
    "Components of up to 512 nodes are exact to 1e-10. In larger ones, 95% of the nodes are\n"
    "within 2%, and the top 100 within 1e-4."
)
_ACCURACY = {
    "subgraph_centrality": _CENTRALITY,
    "subgraph_centrality_exp": _CENTRALITY,
    "estrada_index": "Exact to 1e-10 on components of up to 512 nodes, and else within 0.5%.",
}


def describe() -> dict[str, Any]:
    """What networkx shows about this backend. It calls this on every import, so keep it light."""
    return {
        "backend_name": "sme",
        "project": "sme-graph",
        "package": "sme",
        "short_summary": "Subgraph centrality for millions of nodes, to a stated accuracy.",
        "functions": {
            name: {"additional_docs": accuracy, "additional_parameters": _OPTIONS}
            for name, accuracy in _ACCURACY.items()
        },
    }
