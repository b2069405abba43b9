"""Graphs for other programs and for the eye."""
