"""The classical search that makes a tour of the edge net's edges. Begin with `search.py`."""
