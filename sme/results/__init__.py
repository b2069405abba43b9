"""The shapes of results. Each prints, plots, pages and saves."""
