"""Node features: return probabilities, heat kernels and log centralities."""
