"""Each stop's neighbours: the stops that are likely to come just before or after it."""

import numpy as np

from nnopt.fleets import costs
from nnopt.fleets.search.task import Floats, Integers, Task
from nnopt.geometry.distance import distances
from nnopt.geometry.neighbours import nearest_points
from nnopt.runtime.run import Run

NEIGHBOURS = 40  # For each stop: enough for a ruin to reach several routes.
_SHORTLIST = 3  # With time windows, neighbours are chosen from this many times as many near stops.
_TIME_SHARE = 0.3  # Of a time limit, which that may take.
_WAITING = 0.2  # What forced waiting counts for, beside driving and lateness.
_TIE_STEP = 1e-14  # Of the largest coordinate: just above its rounding.
_ROWS_AT_ONCE = 256  # Of a matrix, between two looks at the clock.


def nearest_stops(task: Task, count: int, run: Run) -> Integers:
    """Return a row for each place, with its `count` nearest other stops, or all, nearest first.

    Time windows that keep two stops apart count as distance. A depot's row means nothing. If the
    run stops first, the rows hold stops that are only roughly near.
    """
    stops = task.stops
    count = max(min(count, len(stops) - 1), 0)
    rows = np.zeros((task.metric.size, count), np.int64)
    if count == 0:
        return rows
    has_time = costs.windowed_neighbours(len(stops)) < _TIME_SHARE * run.budget.left
    shortlist = min(count * (_SHORTLIST if task.timed and has_time else 1), len(stops) - 1)
    near = _by_distance(task, shortlist, run)
    if near is None:
        offsets = (np.arange(count) // 2 + 1) * (-1) ** np.arange(count)
        order = task.along_curve
        rows[order] = order.take(np.arange(len(order))[:, None] + offsets, mode="wrap")
    elif task.timed and not run.should_stop():
        apart = np.minimum(_apart(task, stops[:, None], near), _apart(task, near, stops[:, None]))
        rows[stops] = np.take_along_axis(near, apart.argsort(axis=1)[:, :count], axis=1)
    else:
        rows[stops] = near
    return rows


def _by_distance(task: Task, count: int, run: Run) -> Integers | None:
    """Return each stop's nearest stops in either direction, or None if the run stops first."""
    stops, data = task.stops, task.metric.data
    if task.metric.has_points:
        # Stops at one address are drawn out into a chain, or all would list the same few of them.
        points = task.space.points[stops]
        points[:, 0] += _TIE_STEP * (np.abs(points).max() or 1) * np.arange(len(stops))
        near = nearest_points(task.space._replace(points=points), count, run)
        return None if near is None else stops[near]
    blocks = []
    for first in range(0, len(stops), _ROWS_AT_ONCE):
        if run.should_stop():
            return None
        own = stops[first : first + _ROWS_AT_ONCE]
        out, back = (
            data[legs] * _choice(task, *legs) for legs in (np.ix_(own, stops), np.ix_(stops, own))
        )
        lengths = np.minimum(out, back.T)
        np.fill_diagonal(lengths[:, first:], np.nan)  # It sorts even behind a forbidden leg.
        found = np.argpartition(lengths, count - 1, axis=1)[:, :count]
        blocks.append(np.take_along_axis(found, np.take_along_axis(lengths, found, 1).argsort(), 1))
    return stops[np.concatenate(blocks)]


def _apart(task: Task, origins: Integers, destinations: Integers) -> Floats:
    """Return the distances, plus the waiting and the lateness that the windows force, as in Vidal,
    Crainic, Gendreau and Prins (2013)."""
    lengths, speed = distances(task.metric, origins, destinations), task.speed
    allowed = np.isfinite(lengths)
    times = lengths / speed if task.durations is None else task.durations[origins, destinations]
    times = np.where(allowed, times, 0.0)
    if task.durations is not None and times.any():
        speed = lengths[allowed].sum() / times.sum()
    times += task.service_times[origins]
    ready, due = task.time_windows.T
    waiting = np.maximum(ready[destinations] - times - due[origins], 0.0)
    lateness = np.maximum(ready[origins] + times - due[destinations], 0.0)
    apart = lengths + speed * (_WAITING * waiting + lateness)
    return apart * _choice(task, origins, destinations)


def _choice(task: Task, origins: Integers, destinations: Integers) -> Floats | float:
    """Return the share of allowed legs at the end of each leg that has fewer.

    The only way out of a stop, or into one, is driven however long it is, and so counts as short.
    """
    if not task.forbids:
        return 1.0
    exits, entries = task.allowed_shares
    return np.minimum(exits[origins], entries[destinations])
