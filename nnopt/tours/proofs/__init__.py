"""Lower bounds and proofs for tours. Start at `stages.py`."""
