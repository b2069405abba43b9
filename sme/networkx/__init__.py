"""sme as a backend of networkx."""

from typing import Any

_OPTIONS = {
    "rtol : float": "The relative error that is allowed on large graphs.",
    "seed : int": "Selects the random probes.",
    "device : str": "Where to compute, as sme.devices() lists it.",
}
_BETA = {"beta : float": "A walk of length k counts beta**k / k!."}
_CENTRALITY = (
    "Components of up to 512 nodes are exact to 1e-10. In larger ones, 95% of the nodes are\n"
    "within 2%, and the top 100 within 1e-4."
)
_KATZ = "Every node is within 1e-8. An alpha at or past 1/λ₁ is refused."
_PAIRS = "Exact to 1e-8, for up to 4,096 nodes."
# The registry has these names too, but loading it would slow every import of networkx down.
_ACCURACY = {
    "katz_centrality": _KATZ,
    "katz_centrality_numpy": _KATZ,
    "communicability": _PAIRS,
    "communicability_exp": _PAIRS,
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
        "short_summary": "Centralities from walks, for millions of nodes, to a stated accuracy.",
        "functions": {
            name: {
                "additional_docs": accuracy,
                "additional_parameters": _OPTIONS if accuracy is _KATZ else _BETA | _OPTIONS,
            }
            for name, accuracy in _ACCURACY.items()
        },
    }
