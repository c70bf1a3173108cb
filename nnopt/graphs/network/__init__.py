"""Nets whose inhibition follows a graph, and their dynamics."""
