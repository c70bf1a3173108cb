"""Stochastic binary neurons, cooled in many replicas at once. Start at `anneal.py`."""
