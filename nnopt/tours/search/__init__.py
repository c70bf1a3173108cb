"""Classical searches for tours. `schedule.py` leads the polish: Lin-Kernighan, crossover and kicks.

`cycle_covers.py` and `two_factors.py` search sparse graphs, and `nearest.py` builds a first tour.
"""
