"""Graphs from files and streams: bytes, text, tables and the formats."""
