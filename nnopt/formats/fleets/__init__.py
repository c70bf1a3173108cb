"""Fleets and their plans in files: the benchmarks' formats, and users' tables in `table.py`."""
