"""From bytes to lines and cells, for any format."""
