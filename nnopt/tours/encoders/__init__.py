"""A tour problem as a ring or a net, and their states as tours."""
