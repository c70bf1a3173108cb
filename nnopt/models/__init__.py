"""Solving constraint models. Start at `methods.py`, which has each method's stages."""
