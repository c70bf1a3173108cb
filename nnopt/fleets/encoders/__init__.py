"""A routing problem as rings, and its known routes as a choice among them."""
