"""The records that the kernels of the route search work on.

Stops are nodes 0 to n - 1. Vehicle v starts at node n + 2v and ends at the next. A route is a
doubly linked list, so that an edit costs the same however long the route is. An array that a
problem does not need is empty, and kernels skip what belongs to it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.fleets.search.task import Floats, Integers
from nnopt.geometry.distance import Metric
from nnopt.runtime.rng import RandomState

NOWHERE = -1
REQUIRED = math.inf  # The prize of a stop that must be served.
# A stop in no route belongs to one of these, counted from the number of vehicles. They have no
# room, so the search passes over their stops without a test of its own.
ABSENT = 0  # It is not served.
PENDING = 1  # It waits to be inserted.
FOREIGN = 2  # Another thread has it.

Nodes = NDArray[np.uint32]
Records = NDArray[Any]


def _record(**fields: str) -> np.dtype[Any]:
    """Return a record type from the names of its fields of each type."""
    return np.dtype([(name, kind) for kind in fields for name in fields[kind].split()], align=True)


# `leg` and `drive` are the distance and the time to the successor.
LINK = _record(f8="leg drive", u4="pred succ route place")
# A node's visit, and its route's head and tail, as in `limits.Stretch`; and its rank in the route.
TIMING = _record(
    f8="service done due head_busy head_done head_due tail_busy tail_done tail_due", i8="rank"
)
# The loads are those of the first dimension. Each unit costs `load_price`, and from `capacity` up
# to `most_load` also `load_weight`. `gap` is the node behind which stops were last removed.
ROUTE = _record(
    f8="load most_load capacity length fixed_cost max_duration load_weight load_price",
    i4="stops",
    u4="kind gap",
    b1="touched stale foreign",
)
# The vehicles of a kind are `first` to `last` - 1. The search for an idle one begins at `spare`.
KIND = _record(i8="first last spare idle")
POOLED = _record(f8="cost plan_cost", i8="key kind stops")
_TALLIES = (
    # What this iteration has added to the search's cost, and the lengths of the lists in `State`.
    {"f8": "change", "i8": "edited touched pending to_save seeds"},
    # The plan that was last kept: its length, fixed costs, lost prizes and objective, its missing
    # required stops, overloaded routes and forbidden legs. Then the same for the best plan.
    {"f8": "length fixed lost cost", "i8": "missing overloaded forbidden"},
    {"f8": "best_cost best_total best_longest", "i8": "best_missing"},
    # What `prices.py` and the annealer set.
    {"f8": "length_limit length_weight fixed_weight penalty_step", "i8": "longest_string"},
    {"f8": "blink most_strings pool_margin", "i8": "pooling"},
    {"f8": "forbidden_price", "i8": "allows_forbidden"},
    # Where seeds come from now, and how many searches for a pair there have been.
    {"f8": "", "i8": "window searches"},
)
TALLY = _record(**{kind: " ".join(row[kind] for row in _TALLIES) for kind in ("f8", "i8")})


class Rules(NamedTuple):
    """What stays the same throughout a search."""

    stops: int
    vehicles: int
    symmetric: bool  # distances are the same both ways
    reversible: bool  # reversing a part of a route is worth trying
    timed: bool
    only_windows: bool  # no rule needs ranks, loads or durations, so `retime_around` will do
    limited: bool  # there is more to check than one capacity
    forbids: bool  # some legs are forbidden
    longest: bool
    optional: bool  # some stops have prizes
    pace: float  # time for each unit of distance
    shortcut: float  # the most that an insertion is assumed to save


class Groups(NamedTuple):
    """Stops that precedences link. Each list is a slice of an array, between two `starts`."""

    of: Integers  # each stop's group, or NOWHERE
    starts: Integers
    members: Nodes  # of each group, predecessors first
    earlier_starts: Integers
    earlier: Nodes  # each stop's direct predecessors
    later_starts: Integers
    later: Nodes


class State(NamedTuple):
    """One thread's search. The arrays up to `hashes` never change, and threads share them."""

    rules: Rules
    table: Floats  # all distances, if there are few places and no leg is forbidden
    metric: Metric  # otherwise
    guesses: Floats  # of the lengths of forbidden legs
    durations: Floats
    demands: Floats  # of each node, in each dimension
    carried: Floats
    capacities: Floats  # of each vehicle, in each dimension
    prizes: Floats
    groups: Groups
    neighbours: Nodes
    keys: Floats  # a column for each order in which to insert stops
    key_choices: Integers  # those columns, repeated by their weight; NOWHERE is a random order
    hashes: Integers  # random bits for each stop, and then each kind of vehicle

    tally: Records  # one TALLY
    random: RandomState
    links: Records
    kept_links: Records
    routes: Records
    kept_routes: Records
    kinds: Records
    timings: Records
    aboard: Floats  # the load on leaving each node
    penalties: Floats  # what the search pays for leaving each stop out
    surcharges: Floats  # on a forbidden leg, for leaving each place and for reaching it
    seeds: Nodes  # the stops that this thread has
    edited: Nodes  # the nodes, routes and stops that this iteration has changed
    touched: Nodes
    pending: Nodes
    best: Nodes  # each node's successor in the best plan
    unsaved: NDArray[np.bool_]  # whether that may differ from its successor now
    to_save: Nodes  # those nodes
    pool: Records
    pool_stops: Nodes
    order: Nodes  # scratch, as is the rest
    sorted_keys: Floats
    bounds: Nodes
    searched: Integers
