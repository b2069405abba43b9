"""The HTTP interface."""

from sme.server.app import create_app, serve

__all__ = ["create_app", "serve"]
