"""The library's calls, run on a server."""

from sme.client.client import Client

__all__ = ["Client"]
