"""sme as a backend of networkx."""

from typing import Any


def describe() -> dict[str, Any]:
    """What networkx shows about this backend. It calls this on every import, so keep it light."""
    return {"backend_name": "sme", "project": "sme-graph", "package": "sme", "functions": {}}
