"""Mini-batches of a graph, on NumPy arrays."""
