"""The one search for routes of a fleet: ruin and recreate under simulated annealing.

`search.py` runs an `Annealer` on each thread, whose kernels are in `iteration.py`. A new rule goes:

- from the problem into `task.py`, and by `layout.py` into the records of `state.py`;
- if it limits a route, into `limits.py`, which holds all timing. `first_fault` there has the last
  word on each changed route. Check it in `admits` too, and for pairs in `groups._scan_pair`, or
  the search keeps choosing places that fail;
- if it costs something, into `priced` and `keep` in `edits.py`, and `toll_of` in `insertion.py`.

A flag in `state.Rules` lets problems without the rule skip it. The rule must set `limited` if it
limits a route, and clear `only_windows` if it needs ranks, loads or durations. `sequence.py` and
`savings.py` know few rules. Their plans pass `first_fault`, so only quality depends on them.
"""
