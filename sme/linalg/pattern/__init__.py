"""The work on a matrix's pattern: components, order, colours and triangles."""
