"""Families of instances that the shipped weights have never seen. Each takes a seed."""

import numpy as np

import nnopt


def aisles(seed, picks=600):
    """Picks in a warehouse of 50 aisles and 5 cross-aisles, with a matrix of the walks between."""
    random = np.random.default_rng(seed)
    aisle, depth = random.integers(50, size=picks), random.integers(1, 160, picks)
    crossings = np.arange(0, 161, 40)
    to_crossing = abs(depth[:, None] - crossings)
    around = (to_crossing[:, None] + to_crossing).min(axis=2) + 4 * abs(aisle[:, None] - aisle)
    along = abs(depth[:, None] - depth)
    return nnopt.TSP.from_matrix(np.where(aisle[:, None] == aisle, along, around))


def changeovers(seed, jobs=300):
    """Jobs on a paint line. A new resin costs a set-up of its own, a lighter shade costs a rinse,
    and a wider web takes longer to set than a narrower one."""
    random = np.random.default_rng(seed)
    resin, shade, width = (random.integers(top, size=jobs) for top in (12, 20, 50))
    set_ups = random.integers(60, 240, (12, 12)) * (1 - np.eye(12))
    darker, wider = shade - shade[:, None], width - width[:, None]
    rinse = np.where(darker < 0, 15 - 2 * darker, darker > 0)
    return nnopt.TSP.from_matrix(
        set_ups[resin[:, None], resin] + rinse + np.where(wider > 0, wider, -wider // 3)
    )


def flow_shop(seed, jobs=200):
    """Jobs that pass 10 machines without waiting. An entry is the delay between two starts."""
    ends = np.random.default_rng(seed).integers(1, 100, (jobs, 10)).cumsum(axis=1)
    starts = np.column_stack([np.zeros(jobs), ends[:, :-1]])
    return nnopt.TSP.from_matrix((ends[:, None] - starts).max(axis=2))


def slots(seed, stops=150):
    """Groceries in six slots of two hours."""
    random = np.random.default_rng(seed)
    points, opens = 60 * random.random((stops + 1, 2)), 120 * random.integers(6, size=stops + 1)
    windows = np.column_stack([opens, opens + 120])
    points[0], windows[0] = 30, (0, 800)
    return nnopt.Routing.from_points(
        points, time_windows=windows, service_times=np.append(0, np.full(stops, 10))
    )


def model_of(family, seed, **size):
    """One of the integer programs in model_families.py."""
    c, rows, lower, upper, top = family(seed, **size)
    return nnopt.ConstraintModel.from_arrays(c, rows, lower, upper, bounds=(0, top))
