"""Vehicle routing: the problem, its fleet, and the checks of a plan.

A rule's data is a field of `RoutingData` (`data.py`) or, for each vehicle, of `Fleet`
(`vehicles.py`). `building.py` fills it from the user's arguments, and `identity.py` hashes it. Let
a new field be None where the rule is unused, so that other tiny problems keep their proofs.

Its check is in `violations.py`, on the times and loads that `schedule.py` computes. No search uses
those times, so that each checks the other. `reach.py` refuses stops that no vehicle can serve, and
needs a change only for a rule that allows more than before. `nnopt.fleets` lists a rule's other
homes.
"""
