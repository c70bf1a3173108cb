"""A routing problem as rings."""
