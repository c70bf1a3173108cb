"""Solving fleets. Start at `methods.py`, which has each method as its list of stages."""
