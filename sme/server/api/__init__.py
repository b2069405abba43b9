"""The routes, their parameters and their answers."""
