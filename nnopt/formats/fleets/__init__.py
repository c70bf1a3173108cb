"""A fleet from a table of stops, and from those of its vehicles and depots."""
