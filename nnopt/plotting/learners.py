"""Pictures of the learners: decision regions, the loss, a map over its data, and the U-matrix."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnopt.errors import InputError
from nnopt.learners.checks import Floats, finite_matrix
from nnopt.plotting.style import BLUE, literal, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS = 400  # along each side of the picture of decision regions


def plot_decision_boundary(
    classifier: Any, X: ArrayLike, y: ArrayLike, ax: "Axes | None" = None
) -> "Axes":
    """Shade the regions that a classifier gives to each class, and draw the examples over them.

    Args:
        classifier: any fitted scikit-learn classifier of two features.
        X, y: the examples and their labels.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.

    Raises:
        InputError: unless X has two finite columns and y has a label for each row.
    """
    from matplotlib import colormaps

    points, labels = finite_matrix("X", X, 2), np.ravel(y)
    if len(labels) != len(points):
        raise InputError(f"there are {len(points)} rows in X but {len(labels)} labels in y")
    extent = np.ptp(points, axis=0)
    margin = np.where(extent > 0, extent / 10, 0.5)
    across, up = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, _PIXELS).T
    pixels: Any = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    names = getattr(classifier, "feature_names_in_", None)
    if names is not None:
        import pandas as pd

        pixels = pd.DataFrame(pixels, columns=names)
    predicted = classifier.predict(pixels)
    classes = np.union1d(classifier.classes_, labels)
    palette = "tab10" if len(classes) <= 10 else "turbo"
    colours = colormaps[palette].resampled(max(10, len(classes)))(np.arange(len(classes)))
    ax = _axes(ax)
    regions = colours[np.searchsorted(classes, predicted)].reshape(_PIXELS, _PIXELS, 4)
    corners = (across[0], across[-1], up[0], up[-1])
    ax.imshow(regions, origin="lower", extent=corners, aspect="auto", alpha=0.25)
    dots = [
        _scatter(ax, points[labels == label], s=24, color=colour, edgecolor="white", lw=0.5)
        for label, colour in zip(classes, colours, strict=True)
    ]
    legend = ax.legend(dots, [" "] * len(dots), title="class")
    for text, label in zip(legend.get_texts(), classes, strict=True):
        text.set(**literal(label))
    _name_features(ax, classifier)
    return ax


def plot_loss(mlp: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw a fitted MLP estimator's mean loss by iteration, on a logarithmic scale.

    Returns:
        `ax`, or the axes of a new figure if it is None.

    Raises:
        InputError: if the estimator is not fitted.
    """
    from matplotlib.ticker import MaxNLocator

    losses = _fitted_attribute(mlp, "loss_curve_")
    ax = _axes(ax)
    ax.plot(np.arange(1, len(losses) + 1), losses, marker="." if len(losses) < 30 else "")
    ax.set_yscale("log" if any(losses) else "linear")
    ax.set(xlabel="iteration", ylabel="mean loss")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return ax


def plot_map(som: Any, X: ArrayLike | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw a fitted map's units, linked as on its grid, over the samples X if they are given.

    With more than two features, the view is the plane in which the units vary most.

    Returns:
        `ax`, or the axes of a new figure if it is None.

    Raises:
        InputError: if the map is not fitted, or X has another number of features.
    """
    from matplotlib.collections import LineCollection

    units = _fitted_attribute(som, "weights_")
    features = units.shape[1]
    points = np.empty((0, features)) if X is None else finite_matrix("X", X, features)
    ax = _axes(ax)
    if features > 2:
        centre = units.mean(axis=0)
        view = np.linalg.eigh((units - centre).T @ (units - centre))[1][:, :-3:-1]
        ax.set(xlabel="first principal axis", ylabel="second principal axis")
    else:
        centre, view = 0.0, np.eye(features, 2)
        _name_features(ax, som)
    units, points = (units - centre) @ view, (points - centre) @ view
    _scatter(ax, points, s=3, color="0.7", linewidth=0)
    ax.add_collection(LineCollection(list(units[som.grid_.links()]), color=BLUE, linewidth=1))
    _scatter(ax, units, s=10, color=BLUE, zorder=3)
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def plot_u_matrix(som: Any, ax: "Axes | None" = None) -> "Axes":
    """Colour each unit of a fitted map by its mean distance to its neighbours.

    High values mark the borders between clusters.

    Returns:
        `ax`, or the axes of a new figure if it is None.

    Raises:
        InputError: if the map is not fitted.
    """
    from matplotlib.collections import PolyCollection

    grid = _fitted_attribute(som, "grid_")
    sides, radius = (6, 3**-0.5) if grid.topology == "hexagonal" else (4, 2**-0.5)
    angles = (2 * np.arange(sides) + 1) * np.pi / sides
    positions = grid.positions
    turn = np.arctan2(*positions.T[::-1]) if grid.topology == "ring" else np.zeros(grid.size)
    angles = angles + turn[:, None]
    outlines = positions[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    cells = PolyCollection(list(outlines), array=som.u_matrix().ravel(), edgecolor="face")
    ax = _axes(ax)
    ax.add_collection(cells)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.figure.colorbar(cells, ax=ax, label="mean distance to neighbours")
    return ax


def _axes(ax: "Axes | None") -> "Axes":
    return new_axes(6, 5) if ax is None else ax


def _scatter(ax: "Axes", points: Floats, **style: Any) -> Any:
    return ax.scatter(points[:, 0], points[:, 1], **style)


def _fitted_attribute(estimator: Any, attribute: str) -> Any:
    if not hasattr(estimator, attribute):
        raise InputError(f"this plot needs a fitted estimator that has {attribute}")
    return getattr(estimator, attribute)


def _name_features(ax: "Axes", estimator: Any) -> None:
    names = getattr(estimator, "feature_names_in_", ("feature 0", "feature 1"))
    for label, name in zip((ax.xaxis.label, ax.yaxis.label), names, strict=False):
        label.set(**literal(name))
