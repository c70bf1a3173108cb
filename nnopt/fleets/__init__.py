"""Solving fleets. Start at `methods.py`, which has each method as its list of stages.

A rule, such as time windows, has three homes:

- its data and its check in `nnopt.problems.routing`;
- its limit or its cost in `search/`;
- its column in `nnopt.tables.roles`, which says where the cells are read.

The rest leaves a rule to the search. The rings (`encoders/`, `network/`) know few rules, and
`repair` mends their plan. `exact.py` asks the search whether a route is sound, and proves nothing
about a problem with a field that `_UNDERSTOOD` lacks. `recombination.py` takes whole routes from
the search, and the evaluator judges its plan.
"""
