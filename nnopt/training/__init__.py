"""Training a `Model` on the results of solves. Start at `tune.py`, then `courses.py`."""
