"""Two-state neurons on a graph's edges, which flip one at a time until every group is satisfied.

Graded neurons leave a few odd cycles of half-active edges, far apart. Each is a loose end in
disguise: a node with one edge too few or too many. It can vanish only by meeting another, and no
gradient leads there. Once the neurons are 0 or 1, a loose end moves by a single flip instead.

When no loose end is left, each subtour gets a group, which turns on one of its members. That makes
two loose ends, and they cannot vanish without a second edge out of the subtour.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.networks.weights import Floats
from nnopt.runtime.budget import Budget
from nnopt.runtime.costs import ARRAY_STEP
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import inline, kernel
from nnopt.tours import costs
from nnopt.tours.network.cuts import Cuts
from nnopt.tours.network.flips import (
    Flags,
    Flips,
    copy_of,
    energy_of_flip,
    flip,
    new_flips,
    recount,
    scale_of,
)
from nnopt.tours.network.loose_ends import call_back, move_loose_ends
from nnopt.tours.network.shrinking import Singles
from nnopt.tours.network.start import by_size

# A growing penalty makes its flip downhill by a margin. A wide one takes fewer flips, and a narrow
# one finds better trails. So it is chosen by how many flips the budget holds for each node.
_FLIPS_PER_NODE = 10, 1000
_MARGINS = 0.15, 0.04

# A loose end that strays makes a long trail of poor edges. So it is called back after some flips,
# and gets more on its next turn. The near pairs thus meet first.
_FIRST_FLIPS = 1000
_FLIPS_GROWTH = 4
_FIRST_SUBTOUR_FLIPS = 40
_SUBTOUR_FLIPS_GROWTH = 1.1  # From one member to the next.
_FLIPS_AT_ONCE = 20_000  # They take a few milliseconds.
_MOST_FLIPS = 1e12
_FEWEST_ENDS_PER_THREAD = 3  # With fewer, threads would often go for the same one.

# These two are in units of the local scale of length.
_NEW_CUT = 0.2  # Added to a subtour's multiplier each time that it is found.
_FATIGUE = 1.0  # Added to a member's energy each time that it fails to open a subtour.
_CUT_GROWTH = 0.05  # The share of a member's energy that the multiplier gains with each try.


class BinaryNet:
    """Takes over from graded neurons.

    Args:
        activations: where those came to rest.
        fields: the biases, with the nodes' multipliers.
        scales: each node's local scale of length.
        cuts: the graded net's groups, which are left as they are.
    """

    def __init__(
        self,
        activations: Singles,
        fields: Floats,
        clamped: Flags,
        scales: Floats,
        cuts: Cuts,
        budget: Budget,
    ) -> None:
        cuts = cuts.subtours_only()  # Whole neurons with no loose end satisfy every odd cut.
        self._cuts, self._budget = cuts, budget
        self._net = new_flips(activations > 0.5, fields, clamped, scales, cuts)
        affordable = budget.left / (costs.EDGE_FLIP * cuts.nodes)
        self._margin = by_size(affordable, _FLIPS_PER_NODE, _MARGINS)

    @property
    def activations(self) -> Singles:
        return self._net.on.astype(np.float32)

    def join_loose_ends(self) -> bool:
        """Flip until each node has two edges or the budget ends, and return whether each has."""
        net, most, before = self._net, _FIRST_FLIPS, np.inf
        while len(loose := np.flatnonzero(net.misses)):
            if self._budget.left == 0:
                return False
            threads = min(self._cuts.threads, len(loose) // _FEWEST_ENDS_PER_THREAD)
            # Trails that clash may do so again for ever, so one thread takes over after a failure.
            if threads > 1 and len(loose) < before:
                self._move_side_by_side(np.array_split(loose, threads), most)
            else:
                self._move(net, loose, most, self._budget)
            most, before = int(min(most * _FLIPS_GROWTH, _MOST_FLIPS)), min(before, len(loose))
        return True

    def open_subtours(self) -> None:
        """Flip until the edges form one cycle, or the budget ends. There must be no loose end."""
        net, cuts, table = self._net, self._cuts, self._cuts.table
        while self._budget.left > 0:
            cuts.review(self.activations, odd_cuts=False)
            recount(table, net)
            self._budget.charge(costs.EDGE_REVIEW * len(net.on) + ARRAY_STEP)
            violated = cuts.nodes + np.flatnonzero(net.slacks[cuts.nodes : table.used[0]] < 0)
            if not len(violated) or not all(self._open(cut) for cut in violated.tolist()):
                return

    def _open(self, cut: int) -> bool:
        """Turn on a cut's members in turn, until the loose ends of one meet. Return whether the
        cut then holds."""
        net, most = self._net, float(_FIRST_SUBTOUR_FLIPS)
        while net.slacks[cut] < 0 and self._budget.left > 0:
            neuron = _turn_on_member(net, cut, most == _FIRST_SUBTOUR_FLIPS)
            self._budget.charge(costs.EDGE_FLIP * int(net.starts[cut + 1] - net.starts[cut]) / 4)
            if neuron < 0:
                break
            self._move(net, net.ends[neuron, :1].astype(np.int64), int(most), self._budget)
            _release_member(net, neuron)
            most = min(most * _SUBTOUR_FLIPS_GROWTH, _MOST_FLIPS)
        return bool(net.slacks[cut] >= 0)

    def _move(self, net: Flips, nodes: NDArray[np.int64], most: int, budget: Budget) -> None:
        """Move these nodes' loose ends in turn. One that meets no other in `most` flips, or within
        the budget, comes back."""
        while len(nodes) and budget.left > 0:
            done, flips = move_loose_ends(net, nodes, most, _FLIPS_AT_ONCE, self._margin)
            budget.charge(costs.EDGE_FLIP * flips + ARRAY_STEP)
            nodes = nodes[done:]
        call_back(net)

    def _move_side_by_side(self, shares: list[NDArray[np.int64]], most: int) -> None:
        """Let each thread move a share of the loose ends in a copy of the net, and take over every
        flip. Where two trails clash, that leaves loose ends for the next turn."""
        net, budgets = self._net, self._budget.for_threads(len(shares))

        def changes(thread: int) -> Flags:
            own = copy_of(net)
            self._move(own, shares[thread], most, budgets[thread])
            return np.not_equal(own.on, net.on)

        net.on[np.any(self._cuts.map(changes, range(len(shares))), axis=0)] ^= True
        recount(self._cuts.table, net)
        self._budget.charge(costs.EDGE_REVIEW * len(net.on) / 4)


@kernel
def _turn_on_member(net: Flips, cut: int, first_try: bool) -> int:
    """Turn on and hold a violated cut's likeliest member, and raise the cut's multiplier. Return
    that member, or -1 if there is none."""
    neuron = _likeliest_member(net, cut)
    if neuron >= 0:
        growth = _CUT_GROWTH * max(energy_of_flip(net, neuron), 0.0)
        net.multipliers[cut] += growth + first_try * _NEW_CUT * scale_of(net, neuron)
        flip(net, neuron)
        net.held[neuron] = True
    return neuron


@kernel
def _release_member(net: Flips, neuron: int) -> None:
    """Stop holding a member. Unless its loose ends have met, it tires and turns off."""
    net.held[neuron] = False
    if net.misses[net.ends[neuron, 0]]:
        flip(net, neuron)
        net.fatigue[neuron] += _FATIGUE * scale_of(net, neuron)


@inline
def _likeliest_member(net: Flips, cut: int) -> int:
    """Return the member that adds the least energy if it turns on and each of its nodes turns
    another off, or -1."""
    best, least = -1, np.inf
    for neuron in net.members[net.starts[cut] : net.starts[cut + 1]]:
        if not (net.on[neuron] or net.held[neuron]):
            energy = energy_of_flip(net, neuron) + net.fatigue[neuron]
            for node in net.ends[neuron]:
                cheapest = np.inf
                for rival in net.members[net.starts[node] : net.starts[node + 1]]:
                    if net.on[rival] and not net.held[rival]:
                        cheapest = min(cheapest, energy_of_flip(net, rival))
                energy += cheapest
            if energy < least:
                best, least = signed(neuron), energy
    return best
