"""Classical searches: the local search (start at `rounds.py`), and `neighbourhoods.py`."""
