"""Solving fleets. Start at `methods.py`, which has each method as its list of stages.

A rule, such as time windows, has three homes:

- its data and its check in `nnopt.problems.routing`;
- its price in `search/`;
- its column in `nnopt.tables.roles`, which `nnopt.formats.fleets` passes on.

The rest leaves a rule to the search. The rings (`encoders/`, `network/`) feel only lengths and
loads, and `repair` mends their plan. `exact.py` asks the search whether a route is sound, and gives
no proof for a problem with data that it does not list. `recombination.py` takes whole routes from
the search, and the evaluator judges its plan.
"""
