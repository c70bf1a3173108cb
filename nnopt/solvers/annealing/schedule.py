"""Temperatures from the net itself. A schedule is the log temperature at equal steps of time."""

import numpy as np

from nnopt.networks.hopfield import HopfieldNet, State
from nnopt.networks.weights import Floats

_STIFF = 0.33  # a stable state's fields over the norms of the weights; 0.4 to 0.8 without penalties
_LIKE = 10  # norms within this factor are of like size
_SOFT_RANGE = 0.025, 0.16  # the temperatures, over the norm, across which a spin glass freezes
_HUGE = 50_000  # neurons. Such a net gets few sweeps, which are best spent where it first freezes
_HUGE_RANGE = 0.045, 0.19


def is_stiff(net: HopfieldNet, stable: State, norms: Floats) -> bool:
    """Under a penalty, the many large weights into a neuron all but cancel in a stable state."""
    felt = np.minimum(np.abs(net.field(stable)), 2 * norms)
    return any(felt[side].sum() < _STIFF * norms[side].sum() for side in (stable == 0, stable == 1))


def soft_schedule(norms: Floats) -> Floats:
    """Neurons with weights of like size freeze together, at a temperature set by the root mean
    square of their norms. Each such class gets a linear schedule, and time by its numbers."""
    ranked = np.sort(norms[norms > 0])
    typical = ranked[(np.linspace(0, 1, 65)[1::2] * len(ranked)).astype(int)]
    classes = np.searchsorted(ranked, np.outer(typical, [1 / _LIKE, _LIKE]))
    scales = [np.sqrt(np.mean(ranked[first:last] ** 2)) for first, last in classes]
    cold, hot = _SOFT_RANGE if len(ranked) < _HUGE else _HUGE_RANGE
    temperatures = np.outer(scales, np.linspace(cold, hot, 64))
    return np.log(np.quantile(temperatures, np.linspace(1, 0, 65)))


def stiff_schedule(net: HopfieldNet, stable: State, generator: np.random.Generator) -> Floats:
    """From where the largest energy differences in a stable state freeze to where the least do."""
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
