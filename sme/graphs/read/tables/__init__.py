"""Tables of edges or of numbers, and the rules that tell what their rows and columns hold."""
