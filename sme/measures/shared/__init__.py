"""What the measures share: how one is declared, its view of a graph, and common options."""
