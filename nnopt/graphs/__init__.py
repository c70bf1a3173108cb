"""Solving independent set, clique and colouring. Start at `methods.py`."""
