"""What the search pays beyond the objective, and how that changes as it cools.

Where routes are nearly full, few moves lead from one feasible plan to another. So for most of the
cooling a route may be overloaded, at a price of its own that rises while it is, and slowly falls
while it is not. A route may also take forbidden legs, since a chain of one-way streets cannot be
entered one stop at a time. They stay allowed for longer, so that mending an overload strands no
stop. Other prices smooth the steps that fixed costs and a longest route put in the way.
"""

import math

import numpy as np

from nnopt.fleets.search.layout import Layout
from nnopt.fleets.search.state import REQUIRED, Records, State
from nnopt.runtime.jit import kernel

SOFT_UNTIL = 0.8  # Of the cooling. After that, capacities are hard.
MOST_OVERLOAD = 0.3  # Of a capacity.
_MOST_TOLL = 3.0  # Mean legs that an overload may cost. Dearer ones are not worth a look.
_FIRST_LOAD_WEIGHT = 4.0  # Times the plan's length for each unit of load.
_OVERLOADED_SHARE = 0.05  # Of the time, which each route's price aims at in the beginning.
_ADAPTING = 60.0  # The logarithm of a price would rise by this if its route were always overloaded.
_LEAST_OVERLOAD = 1e-6  # Of a capacity. Its price stops rising where even this costs too much.

_FORBIDDEN_UNTIL = 0.95  # Of the cooling. By then a forbidden leg outweighs any saving.
# What it costs before that, beyond its guessed length: mean legs, by the share of the cooling.
_FORBIDDEN_PRICES = {0.0: 0.5, 0.85: 4.0}
_FADING = 20.0  # The logarithm of a surcharge would fall by this in a cooling, at its first rate.

_SMOOTH_UNTIL = 0.6  # Of the cooling. After that, fixed costs and missing stops count as they are.
_FIRST_OPENING = 0.1  # Of a fixed cost in a mixed fleet. The rest is spread over the capacity.
_DRAINING = 0.6  # Of the mean length for a unit of load, in a route half as full as the mean.
_FEWEST_DRAINED = 300  # Stops. A smaller plan finds its number of routes unaided.
_LIGHTEST = 0.1  # Of the mean load. A lighter route pays no more than that.
_PENALTY_STEP = 0.02  # Of a missing stop's first penalty: what that gains at each try.

_LONGEST_GAIN = 10.0  # What length in the longest route costs, beside length in a short one.
_COARSE_STOPS = 50  # With fewer, the gain grows, since a shorter longest route costs more in total.
_LONGEST_COOLING = 0.3  # The temperature starts that much higher, and ends at this share of it.
_CAP_WEIGHT = 1e14  # A ten-millionth past the cap then costs as much as the whole longest route.
_BANDS = 0.4, 0.03  # Of the best longest route, at first and at last: how far below it routes pay.


class Prices:
    """Keeps one search's prices in step with its cooling.

    Attributes:
        capped: whether no route may be longer than the best plan's longest.
        by_total: whether to go by the total length, and ignore fixed costs and the longest route.
    """

    def __init__(self, layout: Layout, state: State) -> None:
        self._layout, self._state, self._tally = layout, state, state.tally[0]
        self._routes = state.routes[: layout.rules.vehicles]
        self._kept = state.kept_routes[: layout.rules.vehicles]
        fleet = layout.task.fleet
        self._spreads = len(fleet.start) > 1 and fleet.fixed_cost.any() and not layout.rules.longest
        self._gain = _LONGEST_GAIN * max(_COARSE_STOPS / (layout.rules.stops or 1), 1)
        large = layout.rules.stops >= _FEWEST_DRAINED
        self._drains = large and layout.rules.timed and not layout.rules.longest
        self._smooth = self.capped = self.by_total = False

    def reset(self) -> None:
        """Set the prices at which a plan is built."""
        self._tally["length_weight"] = self._gain / (self._layout.task.diameter or 1)
        self._tally["fixed_weight"] = 1.0
        self.capped = self.by_total = False
        self._state.penalties[:] = self._layout.penalties
        self.weigh_forbidden_legs(1.0)

    def soften(self) -> bool:
        """Give a price for overloads to each route that has none, and return whether any may be."""
        length, load = float(self._tally["length"]), float(self._routes["load"].sum())
        if not (self._layout.soft_capacity and length > 0 and load > 0):
            return False
        weights = self._routes["load_weight"]
        weights[weights == 0] = _FIRST_LOAD_WEIGHT * length / load
        return True

    def weigh_overloads(self, share: float, step: float, mean_leg: float) -> None:
        """Adapt the prices of overloads to the last `step` of the cooling, which is at `share`."""
        wanted = _OVERLOADED_SHARE * math.sqrt(1 - share / SOFT_UNTIL)
        # Until a plan serves every stop, though the fleet might hold them, no toll is too dear.
        packing = self._tally["best_missing"] and not self._layout.task.overbooked
        most_toll = self._layout.required_penalty if packing else _MOST_TOLL * mean_leg
        _weigh_overloads(self._routes, self._kept, _ADAPTING * step, wanted, most_toll)

    def harden(self) -> None:
        """Forbid overloads."""
        self._routes["most_load"] = self._kept["most_load"] = self._routes["capacity"]

    def weigh_forbidden_legs(self, share: float, step: float = 0.0, mean_leg: float = 1.0) -> None:
        """Price forbidden legs at a share of the cooling, and let surcharges fade for a `step`."""
        layout, tally = self._layout, self._tally
        tally["allows_forbidden"] = layout.rules.forbids and share < _FORBIDDEN_UNTIL
        tally["forbidden_price"] = layout.forbidden_price
        if tally["allows_forbidden"]:
            shares = [*_FORBIDDEN_PRICES, _FORBIDDEN_UNTIL]
            prices = [
                *(mean_leg * legs for legs in _FORBIDDEN_PRICES.values()),
                layout.forbidden_price,
            ]
            tally["forbidden_price"] = math.exp(np.interp(share, shares, np.log(prices)))
            self._state.surcharges[:] *= math.exp(-_FADING * step * (1 - share / _FORBIDDEN_UNTIL))

    def follow(self, share: float) -> float:
        """Set the other prices for a share of the cooling. Return a factor on the temperature."""
        layout, tally, smooth = self._layout, self._tally, share < _SMOOTH_UNTIL
        if self._smooth and not smooth:
            self._state.penalties[:] = layout.penalties
        self._smooth = smooth
        tally["penalty_step"] = smooth * _PENALTY_STEP * layout.required_penalty
        if self._spreads:
            # A price for each unit of load leads stops to the vehicles that carry them cheapest.
            tally["fixed_weight"] = opening = _FIRST_OPENING ** max(1 - share / _SMOOTH_UNTIL, 0)
            capacity = np.where(self._routes["capacity"] > 0, self._routes["capacity"], np.inf)
            price = (1 - opening) * self._routes["fixed_cost"] / capacity
            self._routes["load_price"] = self._kept["load_price"] = price
        elif self._drains and (loads := self._routes["load"]).any():
            # Windows keep routes from merging, so a light one pays for its load until it is empty.
            used = self._routes["stops"] > 0
            mean, length = loads[used].mean(), self._routes["length"][used].mean()
            lightness = np.maximum(mean / np.maximum(loads, _LIGHTEST * mean) - 1, 0) * used
            price = _DRAINING * max(1 - share / _SMOOTH_UNTIL, 0) * lightness * length / mean
            self._routes["load_price"] = self._kept["load_price"] = price
        if self.by_total:
            tally["fixed_weight"] = tally["length_weight"] = 0.0
        if self.by_total or not layout.rules.longest:
            return 1.0
        # All routes must shrink to shorten the longest, so fixed costs and prizes count for each.
        weight = self._gain * max(int(np.count_nonzero(self._routes["stops"])), 1)
        tally["fixed_weight"] = weight
        prizes = self._state.prizes
        np.multiply(prizes, weight, self._state.penalties, where=prizes < REQUIRED)
        if self.capped:
            tally["length_limit"] = tally["best_longest"]
            tally["length_weight"] = _CAP_WEIGHT / (tally["best_longest"] or 1)
            return 1.0
        # Each route pays for the square of its length past a limit below the best longest one.
        band = _BANDS[0] * (_BANDS[1] / _BANDS[0]) ** share * tally["best_longest"]
        if band > 0:
            tally["length_limit"] = tally["best_longest"] - band
            tally["length_weight"] = self._gain / (2 * band)
        return self._gain * _LONGEST_COOLING**share


@kernel
def _weigh_overloads(
    routes: Records, kept: Records, step: float, wanted: float, most_toll: float
) -> None:
    """Adapt each route's price for a unit of overload, and set the most that it may load.

    Args:
        routes, kept: the records of the routes, and their copies for undoing.
        step: by how much the logarithm of an overloaded route's price rises.
        wanted: the share of the time for which a route should be overloaded.
        most_toll: the most that an overload may cost.
    """
    for vehicle in range(len(routes)):
        route = routes[vehicle]
        weight = route.load_weight
        if route.stops:
            weight *= math.exp(step * ((route.load > route.capacity) - wanted))
        weight = min(weight, most_toll / (_LEAST_OVERLOAD * route.capacity))
        most_load = route.capacity + min(most_toll / weight, MOST_OVERLOAD * route.capacity)
        route.load_weight = kept[vehicle].load_weight = weight
        route.most_load = kept[vehicle].most_load = most_load
