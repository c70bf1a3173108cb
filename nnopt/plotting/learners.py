"""Pictures of the learners: decision regions, the loss, a map over its data, and the U-matrix."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnopt.errors import InputError
from nnopt.learners.checks import Floats, finite_matrix
from nnopt.learners.som import classify_units, winners
from nnopt.plotting.style import BLUE, INK, MUTED, add_legend, literal, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS = 400  # along each side of the picture of decision regions
_MOST_CLASSES = 200  # more are likely the values of a regression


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
    points = finite_matrix("X", X, 2)
    labels = _labels(y, points)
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
    colours = _class_colours(len(classes))
    ax = _axes(ax)
    regions = colours[np.searchsorted(classes, predicted)].reshape(_PIXELS, _PIXELS, 4)
    corners = (across[0], across[-1], up[0], up[-1])
    ax.imshow(regions, origin="lower", extent=corners, aspect="auto", alpha=0.25)
    _scatter_classes(ax, points, labels, classes, s=24, edgecolor="white", lw=0.5)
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


def plot_map(
    som: Any, X: ArrayLike | None = None, y: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a fitted map's units, linked as on its grid, over the samples.

    With more than two features, the view is the plane in which the units vary most.

    Args:
        som: a `SelfOrganizingMap`, or a `SOMClassifier`, whose units get their classes' colours.
        X: the samples, if they are to be drawn.
        y: their classes. Each has a colour, which a unit takes from most of the samples that it
            wins. A unit that wins none is white.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.

    Raises:
        InputError: if the map is not fitted, X has another number of features, or y does not have
            a label for each row of X.
    """
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection

    if isinstance(y, Axes):  # `ax` may also come third.
        y, ax = None, y
    units = _fitted_attribute(som, "weights_")
    features = units.shape[1]
    points = np.empty((0, features)) if X is None else finite_matrix("X", X, features)
    labels = None if y is None else _labels(y, points)
    classes, fills = _unit_colours(som, points, labels)
    ax = _axes(ax)
    if features > 2:
        centre = units.mean(axis=0)
        view = np.linalg.eigh((units - centre).T @ (units - centre))[1][:, :-3:-1]
        ax.set(xlabel="first principal axis", ylabel="second principal axis")
    else:
        centre, view = 0.0, np.eye(features, 2)
        _name_features(ax, som)
    units, points = (units - centre) @ view, (points - centre) @ view
    if labels is None:
        _scatter(ax, points, s=3, color="0.7", linewidth=0)
    if len(classes):
        shown = (points[:0], classes[:0]) if labels is None else (points, labels)
        _scatter_classes(ax, *shown, classes, s=12, alpha=0.6, linewidth=0)
    ink, size = (MUTED, 26) if len(classes) else (BLUE, 8)
    ax.add_collection(LineCollection(list(units[som.grid_.links()]), color=ink, linewidth=1))
    _scatter(
        ax, units, s=size, color=fills, edgecolor=INK if len(classes) else ink, lw=0.7, zorder=3
    )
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


def _labels(y: ArrayLike, points: Floats) -> NDArray[Any]:
    import pandas as pd

    labels = np.ravel(y)
    if pd.isna(labels).any():
        raise InputError("y has a missing label")
    if len(labels) != len(points):
        raise InputError(f"there are {len(points)} rows in X but {len(labels)} labels in y")
    return labels


def _class_colours(count: int) -> Floats:
    from matplotlib import colormaps

    if count > _MOST_CLASSES:
        raise InputError(f"at most {_MOST_CLASSES} classes can be told apart, not {count:,}")
    return colormaps["tab10" if count <= 10 else "turbo"].resampled(max(10, count))(
        np.arange(count)
    )


def _unit_colours(som: Any, points: Floats, labels: Any) -> tuple[NDArray[Any], Any]:
    """The classes to be shown, if any, and the colours of a map's units."""
    if hasattr(som, "classes_"):
        classes = som.classes_ if labels is None else np.union1d(som.classes_, labels)
        return classes, _class_colours(len(classes))[np.searchsorted(classes, som.unit_labels_)]
    if labels is None:
        return np.empty(0), BLUE
    classes, numbers = np.unique(labels, return_inverse=True)
    colours, winner = _class_colours(len(classes)), winners(som.weights_, points)[0]
    fills = np.ones((len(som.weights_), 4))
    fills[winner] = colours[classify_units(som.weights_, winner, numbers)[winner]]
    return classes, fills


def _scatter_classes(
    ax: "Axes", points: Floats, labels: NDArray[Any], classes: NDArray[Any], **style: Any
) -> None:
    keys = [
        (_scatter(ax, points[labels == label], color=colour, **style), label)
        for label, colour in zip(classes, _class_colours(len(classes)), strict=True)
    ]
    add_legend(ax, keys, title="class")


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
