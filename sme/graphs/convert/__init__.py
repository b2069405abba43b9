"""Graphs from the objects of Python and of other libraries."""
