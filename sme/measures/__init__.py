"""What users ask for: each measure's options, its formula and the shape of its result."""
