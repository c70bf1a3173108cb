"""Vehicle routing: the problem, its fleet, and the checks of a plan.

A rule's data is a field of `RoutingData` (`data.py`) or, for each vehicle, of `Fleet`
(`vehicles.py`). `building.py` fills it from the user's arguments, and `identity.py` hashes it. A
field of an unused rule must be None and stay out of the hash, so that other problems keep their
tiny proofs and their stored fingerprints.

Its check is in `violations.py`, on the times and loads that `schedule.py` computes. No search uses
those times, so that each checks the other. If it can bar a stop from every vehicle, or relaxes a
limit, it also goes into `reach.py`, which tells the user why a stop cannot be served.
`nnopt.fleets` lists a rule's other homes.
"""
