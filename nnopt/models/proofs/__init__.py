"""Bounds, proofs and conflicts for constraint models. Start at `stages.py`."""
