"""A tour or a plan as the user's own rows, in tables and on maps."""
