"""Pictures of a Hopfield net."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nnopt.errors import InputError
from nnopt.networks.hopfield import HopfieldNet, Trajectory
from nnopt.networks.weights import finite_floats
from nnopt.plotting.style import BLUE, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_energy(trajectory: Trajectory, ax: "Axes | None" = None) -> "Axes":
    """Draw the energy after each change in a run of `HopfieldNet.settle`.

    Returns:
        `ax`, or the axes of a new figure if it is None.
    """
    ax = ax or new_axes(6, 4)
    ax.plot(trajectory.energies, drawstyle="steps-post", color=BLUE)
    ax.set(xlabel="neurons changed", ylabel="energy")
    ax.locator_params(axis="x", integer=True)
    return ax


def plot_weights(net: HopfieldNet, ax: "Axes | None" = None) -> "Axes":
    """Draw `net.matrix()`: excitation in red, inhibition in blue, any bias in the last row.

    Returns:
        `ax`, or the axes of a new figure if it is None.

    Raises:
        InputError: if the net is too large for an explicit matrix, or has an inequality.
    """
    matrix = net.matrix()
    largest = np.abs(matrix).max() or 1.0
    ax = ax or new_axes(6, 4)
    image = ax.imshow(matrix, cmap="RdBu_r", vmin=-largest, vmax=largest)
    ax.figure.colorbar(image, ax=ax, label="weight")
    ax.set(xlabel="neuron", ylabel="neuron")
    ax.locator_params(integer=True)
    return ax


def plot_recall(cue: Any, recalled: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw a cue beside the pattern recalled from it, with the neurons that are on in black.

    Returns:
        `ax`, or the axes of a new figure if it is None.

    Raises:
        InputError: unless the two are rows or images of one shape.
    """
    left, right = (np.atleast_2d(finite_floats("a pattern", one)) > 0 for one in (cue, recalled))
    if left.shape != right.shape or left.ndim != 2:
        raise InputError("the cue and the pattern must be rows or images of one shape")
    height, width = left.shape
    ax = ax or new_axes(6, 4)
    picture = np.hstack([left, np.full((height, 1), 0.3), right])
    ax.imshow(picture, cmap="gray_r", vmin=0, vmax=1, interpolation="nearest")
    ax.set_xticks([(width - 1) / 2, (3 * width + 1) / 2], ["cue", "recalled"])
    ax.set_yticks([])
    ax.tick_params(length=0)
    return ax
