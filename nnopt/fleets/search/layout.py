"""From a task to the arrays that the kernels read and never change."""

import math
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from nnopt.fleets.search.state import (
    ABSENT,
    FOREIGN,
    KIND,
    LINK,
    NOWHERE,
    REQUIRED,
    ROUTE,
    TIMING,
    Groups,
    Records,
    Rules,
)
from nnopt.fleets.search.task import Floats, Integers, Task
from nnopt.geometry.distance import MATRIX, Metric, distance_matrix, distances

_MOST_TABLED = 1500  # Places. Their table takes 18 MB; past that, computing a distance is as quick.
_FEWEST_RENUMBERED = 200  # Stops. With fewer, all records fit the cache in any order.
_FEWEST_CUT_SHORT = 13  # Stops. With fewer, there is time to finish every iteration.
_SPACING_RANK = 6  # The neighbours by which the spacing of stops is measured.
_LONGEST_PENALTY = 1e5  # A longest route pays for squares of lengths, which this must outweigh.
_LARGE_GROUP = 100  # Stops. Inserting more at once takes far longer than a usual iteration.
_RANDOM_ORDER = 4  # Its weight among the orders in `_keys`.


class Layout:
    """A task, with stops renumbered so that near ones lie together in memory.

    Attributes:
        places: the task's place of each stop.
        node_of: the stop at each of the task's places, or NOWHERE for a depot.
        shared: the fields of `State` that never change.
        links, routes, kinds, timings: the records of a plan that serves no stop.
        kind_of: each vehicle's kind.
        large_groups: the stops of each large group.
        penalties: what leaving each stop out costs the search at first.
        required_penalty: that of a required stop.
        forbidden_price: what a forbidden leg costs where a plan must do without one.
        table: all distances if there are few places, in which a forbidden leg outweighs any plan.
        profiled: whether loads need more than a sum in one dimension.
        soft_capacity: whether routes may be overloaded for a while.
        spacing: the mean distance to the nearest few neighbours.
        farthest_first: the stops, by their distance from the nearest start.
    """

    def __init__(self, task: Task, neighbours: Integers) -> None:
        self.task, fleet, size = task, task.fleet, len(task.stops)
        self.places = task.along_curve if size >= _FEWEST_RENUMBERED else task.stops
        self.node_of = np.full(task.metric.size, NOWHERE)
        self.node_of[self.places] = np.arange(size)
        counts = np.minimum(fleet.available, max(size, 1))
        self.kinds = np.zeros(len(counts), KIND)
        self.kinds["last"], self.kinds["idle"] = np.cumsum(counts), counts
        self.kinds["first"] = self.kinds["spare"] = self.kinds["last"] - counts
        self.kind_of = kind = np.repeat(np.arange(len(counts)), counts)
        ends = np.column_stack([fleet.start, fleet.end])[kind].ravel()
        self._visited = np.concatenate([self.places, ends])  # Each node's place, or -1 for no end.

        self.table, metric, guesses, durations, node_places = self._travel()
        self.links, self.routes = self._links(node_places), self._routes()
        grouped, carries = len(task.precedences) > 0, bool(task.carried.any())
        bounded = np.isfinite(fleet.capacity)
        self.profiled = bool(bounded.any() and (carries or bounded.shape[1] > 1))
        self.soft_capacity = bool(bounded.all() and not (self.profiled or task.timed))
        self.timings = self._timings() if task.timed or grouped else np.zeros(0, TIMING)
        self.groups, prizes = self._groups(), task.prizes[self.places]
        first, last = self.groups.starts[:-1], self.groups.starts[1:]
        large = np.flatnonzero(last - first > _LARGE_GROUP)
        self.large_groups = [self.groups.members[first[row] : last[row]] for row in large]
        # Serving one more required stop must outweigh any detour, vehicle or prize.
        dearest = 4 * task.diameter + fleet.fixed_cost.max() + prizes[prizes < REQUIRED].sum()
        self.forbidden_price = float(dearest or 1.0) * task.forbids
        dearest += 2 * self.forbidden_price  # It must outweigh a forbidden leg on each side too.
        self.required_penalty = (_LONGEST_PENALTY if task.longest else 2) * float(dearest) or 1.0
        self.penalties = np.where(prizes < REQUIRED, prizes, self.required_penalty)
        shortcut = task.diameter * task.forbids
        self.rules = Rules(
            stops=size,
            vehicles=len(kind),
            symmetric=bool(task.symmetric),
            reversible=bool(task.symmetric and not (grouped or task.timed)),
            timed=bool(task.timed),
            only_windows=bool(
                task.timed and not (grouped or self.profiled) and np.isinf(fleet.max_duration).all()
            ),
            limited=bool(task.timed or grouped or self.profiled or task.forbids),
            forbids=task.forbids,
            longest=bool(task.longest),
            optional=bool((prizes < REQUIRED).any()),
            pace=1 / task.speed,
            shortcut=self.required_penalty if size < _FEWEST_CUT_SHORT else shortcut,
        )

        near, own = self.node_of[neighbours[self.places]].astype(np.uint32), node_places[:size]
        ways = distances(metric, own[:, None], own[near[:, :_SPACING_RANK]])
        ways = ways[ways < math.inf]
        self.spacing = float(ways.mean()) if ways.size else 0.0
        # Stops that no start has a leg to need a route to join, so they must not all come first.
        guessed = metric._replace(data=guesses) if task.forbids else metric
        remoteness = distances(guessed, np.unique(node_places[size::2])[:, None], own).min(axis=0)
        self.farthest_first = np.argsort(-remoteness, kind="stable").astype(np.uint32)
        table, demands = self.table[: 0 if task.forbids else None], self._by_node(task.demands)
        self.carried = self._by_node(task.carried)[: None if carries and self.profiled else 0]
        hashes = np.random.default_rng(0).integers(2**63, size=size + len(counts))
        self.shared = (  # The first fields of `State`, in their order.
            *(self.rules, table, metric, guesses, durations, demands, self.carried),
            *(fleet.capacity[kind], prizes, self.groups, near, *self._keys(remoteness), hashes),
        )

    def _by_node(self, rows: Floats) -> Floats:
        """Return the stops' rows, and zeros for the starts and ends."""
        by_node = np.zeros((len(self._visited), rows.shape[1]))
        by_node[: len(self.places)] = rows[self.places]
        return by_node

    def _travel(self) -> tuple[Floats, Metric, Floats, Floats, Integers]:
        """Return the table, the metric, the guesses, the durations, and each node's place in those.

        One more place, at no distance from any other, is the end of routes that have none.
        """
        task, size = self.task, self.task.metric.size
        data, tabled = task.metric.data, size <= _MOST_TABLED
        # Renumbering copies each matrix, which large ones are spared.
        renumbered = tabled or (task.metric.has_points and task.durations is None)
        order = np.append(self.places, np.flatnonzero(self.node_of < 0))
        order = order if renumbered else np.arange(size)

        def arranged(matrix: Floats) -> Floats:
            return matrix[np.ix_(order, order)] if renumbered else matrix

        if task.metric.has_points:
            metric = Metric(task.metric.tag, data[order], size)
        else:
            metric = Metric(MATRIX, arranged(data), size)
        table = guesses = np.zeros((0, 0))
        durations = np.zeros((0, 0)) if task.durations is None else arranged(task.durations)
        if tabled and task.metric.has_points:
            table = distance_matrix(metric)
        elif tabled:
            table = np.pad(np.minimum(metric.data, 100 * (size * task.diameter + 1)), (0, 1))
        if task.guessed_metric is not None:
            guesses = arranged(task.guessed_metric.data)
        if task.forbids and task.timed:
            durations = metric.data / task.speed if task.durations is None else durations.copy()
            _time_forbidden_legs(durations)
        return table, metric, guesses, durations, np.append(np.argsort(order), size)[self._visited]

    def _links(self, node_places: Integers) -> Records:
        size, vehicles = len(self.places), len(self.kind_of)
        links = np.zeros(len(node_places), LINK)
        links["place"] = node_places
        links["route"] = np.append(np.full(size, vehicles + ABSENT), np.arange(2 * vehicles) // 2)
        links["pred"][size:] = links["succ"][size:] = size + (np.arange(2 * vehicles) ^ 1)
        return links

    def _routes(self) -> Records:
        fleet, kind = self.task.fleet, self.kind_of
        routes = np.zeros(len(kind) + FOREIGN + 1, ROUTE)
        routes["most_load"], routes["stale"] = -math.inf, True
        own = routes[: len(kind)]
        own["kind"], own["fixed_cost"] = kind, fleet.fixed_cost[kind]
        own["capacity"] = fleet.capacity[kind, 0]
        own["most_load"] = own["capacity"]
        own["max_duration"] = fleet.max_duration[kind]
        return routes

    def _timings(self) -> Records:
        task, fleet, kind, size = self.task, self.task.fleet, self.kind_of, len(self.places)
        ready, due = task.time_windows[self._visited].T
        service = task.service_times[self._visited]
        ready[size::2], due[size::2] = fleet.earliest[kind], fleet.latest_start[kind]
        ready[size + 1 :: 2] = service[size + 1 :: 2] = 0.0
        due[size + 1 :: 2] = fleet.latest[kind]
        timings = np.zeros(len(ready), TIMING)
        visit = {"busy": service, "done": ready + service, "due": due}
        timings["service"], timings["done"], timings["due"] = visit.values()
        for name, values in visit.items():
            timings[f"head_{name}"] = timings[f"tail_{name}"] = values
        return timings

    def _keys(self, remoteness: Floats) -> tuple[Floats, Integers]:
        """Return the keys by which pending stops are sorted, and how often each is chosen."""
        task, (ready, due) = self.task, self.task.time_windows[self.places].T
        sizes = (task.demands + np.abs(task.carried))[self.places]
        bulk = (sizes / np.maximum(sizes.max(axis=0, initial=0), 1e-300)).sum(axis=1)
        prizes = np.minimum(task.prizes[self.places], np.finfo(float).max)
        weighted = [(-bulk, 4), (-remoteness, 2), (remoteness, 1), (-prizes, 4)]
        weighted += [(due - ready, 2), (ready, 1), (-due, 1)]
        # A key that tells no two stops apart would only repeat the order of removal.
        weights = [weight * (key[1:] != key[:-1]).any() for key, weight in weighted]
        choices = np.repeat(np.arange(NOWHERE, len(weighted)), [_RANDOM_ORDER, *weights])
        return np.column_stack([key for key, _ in weighted]), choices

    def _groups(self) -> Groups:
        size = len(self.places) if len(self.task.precedences) else 0
        pairs = self.node_of[self.task.precedences]
        earlier = lists_by_owner(pairs[:, 1], pairs[:, 0], size)
        later = lists_by_owner(pairs[:, 0], pairs[:, 1], size)
        starts, values = earlier[0].tolist(), earlier[1].tolist()
        before = {
            stop: values[starts[stop] : starts[stop + 1]] for stop in np.unique(pairs).tolist()
        }
        members = np.array(list(TopologicalSorter(before).static_order()), np.int64)
        names, group = np.unique(self.task.group[self.places[members]], return_inverse=True)
        group_of = np.full(size, NOWHERE)
        group_of[members] = group
        return Groups(group_of, *lists_by_owner(group, members, len(names)), *earlier, *later)


def _time_forbidden_legs(durations: Floats) -> None:
    """Give each forbidden leg the mean time of the quickest ways from its origin and to its end.

    With no time at all it would be the way round every window. With more, the search could not try
    a stop in a tight route before its right neighbours are there.
    """
    np.fill_diagonal(durations, math.inf)
    out, into = (np.nan_to_num(durations.min(axis), posinf=0) / 2 for axis in (1, 0))
    np.add(out[:, None], into, out=durations, where=durations == math.inf)
    np.fill_diagonal(durations, 0.0)


def lists_by_owner(owners: Integers, values: Integers, count: int) -> tuple[Integers, Any]:
    """Return where each owner's values start, and the values in their order by owner."""
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=count)))
    return starts, values[np.argsort(owners, kind="stable")].astype(np.uint32)
