"""What every layer shares: array types, options, progress, packing and files."""
