"""Solving constraint models. Start at `methods.py`, which has each method's stages.

`presolve.py` narrows the model. `network/` holds the net and its circuit, and `relaxation.py` what
the searches learn from that. `search/` is classical, and `proofs/` is exact.
"""
