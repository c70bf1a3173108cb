"""Splitting a plan into sectors of whole routes, which threads can search side by side."""

from typing import NamedTuple

import numpy as np

from nnopt.fleets.search.layout import Layout
from nnopt.fleets.search.task import Integers, Plan

SECTOR_STOPS = 200  # The least that a sector holds, so that few good moves cross its borders.
_SECTOR_ROUTES = 8


class Sector(NamedTuple):
    """Some routes, the nodes of their stops and of unserved ones, and vehicles of each kind."""

    plan: Plan
    stops: Integers
    supply: Integers


def whole(layout: Layout, plan: Plan) -> Sector:
    """Return a plan as one sector, which has every stop and vehicle."""
    return Sector(plan, np.arange(layout.rules.stops), layout.kinds["idle"])


def split(layout: Layout, plan: Plan, most: int, generator: np.random.Generator) -> list[Sector]:
    """Return up to `most` sectors around the centre of the stops, with borders at random."""
    sizes = np.array([len(route) for route in plan.routes], np.int64)
    count = int(min(most, sizes.sum() // SECTOR_STOPS, len(sizes) // _SECTOR_ROUTES))
    if count < 2:
        return [whole(layout, plan)]
    points, groups = layout.task.space.points[layout.places], layout.groups
    points = (points - points.mean(axis=0)) @ generator.normal(size=(points.shape[1], 2))
    nodes, starts = layout.node_of[np.concatenate(plan.routes)], np.cumsum(sizes) - sizes
    # A route's stops take the angle of its centre, and an unserved group that of one member.
    angles = np.arctan2(*points.T)
    angles[groups.members] = angles[groups.members[groups.starts[groups.of[groups.members]]]]
    route_angles = np.arctan2(*np.add.reduceat(points[nodes], starts).T)
    order = np.argsort(route_angles, kind="stable")
    sector_of_route = np.empty(len(sizes), np.int64)
    sector_of_route[order] = np.arange(len(sizes)) * count // len(sizes)
    borders = route_angles[order[np.searchsorted(sector_of_route[order], np.arange(1, count))]]
    sector_of = np.searchsorted(borders, angles)
    sector_of[nodes] = np.repeat(sector_of_route, sizes)

    kinds = np.array(plan.kinds)
    idle = layout.kinds["idle"] - np.bincount(kinds, minlength=len(layout.kinds))
    sectors = []
    for sector, turn in enumerate(generator.permutation(count)):
        own = np.flatnonzero(sector_of_route == sector)
        supply = np.bincount(kinds[own], minlength=len(idle)) + (idle + turn) // count
        part = Plan([plan.routes[route] for route in own], kinds[own].tolist())
        sectors.append(Sector(part, np.flatnonzero(sector_of == sector), supply))
    return sectors


def joined(plans: list[Plan]) -> Plan:
    """Return the plan that has the routes of all these."""
    routes = [route for plan in plans for route in plan.routes]
    return Plan(routes, [kind for plan in plans for kind in plan.kinds])
