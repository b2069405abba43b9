"""The data folder: what outlives the server."""
