"""A reader for each file format, and the catalogue that recognises them."""
