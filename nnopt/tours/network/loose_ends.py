"""How a loose end moves: a node with one edge too few or too many.

The node flips the member that adds the least energy, which passes the miss on to the edge's other
node. Its own penalty grows until that flip is downhill, as in Morris's breakout method (1993), so a
loose end fills a hollow and then leaves it. A neuron that has flipped is refractory, but for the
last one: a loose end may go back, and cannot cross its own trail.
"""

import numpy as np
from numpy.typing import NDArray

from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline, kernel
from nnopt.runtime.reference import by_address, merged
from nnopt.tours.network.flips import Flips, closes_short_cycle, energy_of_flip, flip, scale_of

# These energies are in units of a node's local scale of length.
_TENSION = 0.03  # For each flip of a trail, so that a loose end does not stray over level ground.
_MEETING = 0.5  # Gained where two loose ends meet.
_SHORT_CYCLE = 1.8  # For a flip that closes a short cycle.
_DEAD_END = 1.0  # Added to a node's penalty if its loose end can only go back.


@kernel
def move_loose_ends(
    whole: Flips, nodes: NDArray[np.int64], most_each: int, most: int, margin: float
) -> tuple[int, int]:
    """Give the loose end at each of `nodes` up to `most_each` flips in which to meet another.

    Returns how many of the nodes are done, and the flips made. After `most` flips it pauses. The
    next call must then begin with the same node, or be to `call_back`.
    """
    net, total = by_address(whole), 0
    mover = net.mover[0]
    for done, node in enumerate(nodes):
        if not mover.left:
            if not net.misses[node]:
                continue
            mover.state, mover.left = 2 * node + (net.misses[node] < 0), most_each
        allowed = min(mover.left, most - total)
        met, flips = _walk(net, allowed, margin)
        total, mover.left = total + flips, mover.left - flips
        if not met and mover.left and flips == allowed:
            return done, total
        _end_walk(net, met)
    return len(nodes), total


@kernel
def call_back(whole: Flips) -> None:
    """Bring the loose end back, if one is on its way."""
    _end_walk(by_address(whole), False)


@merged
def _walk(net: Flips, most: int, margin: float) -> tuple[bool, int]:
    """Pass the moving miss on, `most` times. Return whether it has met another, and the flips."""
    mover = net.mover[0]
    for flips in range(most):
        state, back = mover.state, signed(net.trail[mover.length - 1]) if mover.length else -1
        neuron, runner_up = _best_flip(net, state, back)
        if neuron < 0:
            return False, flips
        net.visited[mover.touched] = state
        mover.touched += net.penalties[state] == 0
        # The penalty rises to the second best flip's energy, which is what a loose end that
        # returns here will have to pay.
        net.penalties[state] = max(net.penalties[state], runner_up)
        net.penalties[state] += margin * net.scales[state >> 1]
        mover.state = _state_after(net, state, neuron)
        meets = neuron != back and _meets(net, mover.state)
        flip(net, neuron)
        if meets:
            return True, flips + 1
        if neuron == back:
            net.on_trail[mover.state], net.held[neuron] = False, False
            mover.length -= 1
        else:
            net.on_trail[state], net.held[neuron], net.trail[mover.length] = True, True, neuron
            mover.length += 1
    return False, most


@helper
def _end_walk(net: Flips, met: bool) -> None:
    """Forget the walk's penalties. Unless the loose end has met another, it goes back."""
    mover = net.mover[0]
    for neuron in net.trail[: mover.length]:
        net.held[neuron] = False
        if not met:
            flip(net, neuron)
    for state in net.visited[: mover.touched]:
        net.penalties[state], net.on_trail[state] = 0.0, False
    mover.left = mover.length = mover.touched = 0


@inline
def _best_flip(net: Flips, state: int, back: int) -> tuple[int, float]:
    """Return the member that a violated node flips, or -1, and the second best one's energy.

    `back` is the neuron that brought the loose end here.
    """
    node, too_many = state >> 1, state & 1 == 1
    scale = net.scales[node]
    best, least, second = -1, np.inf, np.inf
    for neuron in net.members[net.starts[node] : net.starts[node + 1]]:
        if net.on[neuron] != too_many:
            continue
        following = _state_after(net, state, neuron)
        tension = _TENSION * scale_of(net, neuron)
        if neuron == back:
            energy = energy_of_flip(net, neuron) + net.penalties[following] - tension
        elif net.held[neuron] or net.on_trail[following]:
            continue
        else:
            energy = energy_of_flip(net, neuron) + tension
            meets = _meets(net, following)
            energy += -_MEETING * net.scales[following >> 1] if meets else net.penalties[following]
            if energy < least and (too_many or meets) and closes_short_cycle(net, neuron):
                energy += _SHORT_CYCLE * scale
        if energy < least:
            best, least, second = signed(neuron), energy, least
        else:
            second = min(second, energy)
    return best, second if second < np.inf else least + _DEAD_END * scale * (best == back)


@inline
def _state_after(net: Flips, state: int, neuron: int) -> int:
    """Return the state that a flip passes on: a miss of the other sign, at the other node."""
    return 2 * signed(net.ends[neuron, 0] ^ net.ends[neuron, 1]) ^ state ^ 1


@inline
def _meets(net: Flips, state: int) -> bool:
    """Return whether a loose end that arrives in this state cancels one at its node."""
    return net.misses[state >> 1] * (2 * (state & 1) - 1) > 0
