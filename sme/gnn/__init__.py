"""Transforms and loaders for PyTorch Geometric."""
