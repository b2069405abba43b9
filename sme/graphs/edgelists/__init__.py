"""Edge lists and CSV files, whose layout must be worked out."""
