"""Temperatures from the net itself. A schedule is the log temperature at equal steps of time."""

import numpy as np

from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.runtime.arrays import Floats

# A net is stiff if a stable state's fields are below this share of its weights' norms. Without
# penalties, they are 0.4 to 0.8 of them.
_STIFF_BELOW = 0.33
_LIKE_SIZE = 10  # Neurons whose norms are within this factor freeze together.
_FREEZING_RANGE = 0.025, 0.16  # The temperatures, over the norm, at which a spin glass freezes.
_HUGE_NET = 50_000  # Neurons. Such a net gets few sweeps, best spent where it begins to freeze.
_HUGE_NET_RANGE = 0.045, 0.19


def is_stiff(net: HopfieldNet, stable: State, norms: Floats) -> bool:
    """Return whether the net seems to hold penalties.

    Under a penalty, the many large weights into a neuron nearly cancel in a stable state.
    """
    felt = np.minimum(np.abs(net.field(stable)), 2 * norms)
    return any(
        felt[side].sum() < _STIFF_BELOW * norms[side].sum() for side in (stable == 0, stable == 1)
    )


def soft_schedule(norms: Floats) -> Floats:
    """Return the schedule for a net without penalties, given the norm of each neuron's weights.

    Neurons with like norms freeze together, at a temperature set by their root mean square. Each
    such class gets a linear schedule, and a share of the time in proportion to its size.
    """
    ranked = np.sort(norms[norms > 0])
    typical = ranked[(np.linspace(0, 1, 65)[1::2] * len(ranked)).astype(int)]
    classes = np.searchsorted(ranked, np.outer(typical, [1 / _LIKE_SIZE, _LIKE_SIZE]))
    spans = list(map(tuple, classes.tolist()))
    scale_of = {span: np.sqrt(np.mean(ranked[slice(*span)] ** 2)) for span in set(spans)}
    scales = [scale_of[span] for span in spans]
    cold, hot = _FREEZING_RANGE if len(ranked) < _HUGE_NET else _HUGE_NET_RANGE
    temperatures = np.outer(scales, np.linspace(cold, hot, 64))
    return np.log(np.quantile(temperatures, np.linspace(1, 0, 65)))


def stiff_schedule(net: HopfieldNet, stable: State, generator: np.random.Generator) -> Floats:
    """Return the two ends of the schedule for a net with penalties.

    It starts where the largest energy differences around a stable state freeze, and ends where the
    smallest do.
    """
    fields = net.weights.product(stable.astype(float)) + net.bias
    differences = np.abs(fields)
    norms = net.weights.norms()
    stiffest = np.minimum(differences, norms).max()
    if len(net.groups):
        exchanges = np.abs(fields - generator.permutation(fields))
        differences = np.concatenate([differences, exchanges, norms / 4])
    differences = differences[differences > 1e-14 * differences.max()]
    if not len(differences):
        differences = np.array([net.reach.max() or 1.0])
    smallest, largest = np.quantile(differences, [0.01, 0.9])
    return np.log([max(largest, stiffest) / 2, min(smallest / 10, largest / 100)])
