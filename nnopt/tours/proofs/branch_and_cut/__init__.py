"""Branch and cut for tours. `search.py` is the place to start reading."""
