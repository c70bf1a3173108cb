import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from nnopt import InputError
from nnopt.learners import MLPRegressor, Perceptron, SelfOrganizingMap, SOMClassifier
from nnopt.plotting.learners import plot_decision_boundary, plot_loss, plot_map, plot_u_matrix

POINTS = np.random.default_rng(0).random((60, 4))


@pytest.fixture
def ax():
    figure = Figure(figsize=(3, 3))
    yield figure.subplots()
    figure.savefig(io.BytesIO())  # whatever a test has drawn must render


def test_each_example_lies_on_its_own_colour_and_names_stay_text(ax):
    table = pd.DataFrame([[0, 0], [0, 1], [1, 0], [1, 1]], columns=[r"$\x$", "b"])
    labels = ["_low", "_low", r"$\high$", "_low"]
    plot_decision_boundary(Perceptron().fit(table, labels), table, labels, ax=ax)
    left, right, bottom, top = ax.images[0].get_extent()
    regions = ax.images[0].get_array()
    for dots in ax.collections:
        shares = (dots.get_offsets() - [left, bottom]) / [right - left, top - bottom]
        for column, row in (shares * len(regions)).astype(int):
            assert_allclose(regions[row, column], dots.get_facecolor()[0])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\high$", "_low"]
    assert ax.get_xlabel() == r"$\x$"


def test_loss(ax):
    model = MLPRegressor((3,), tol=0.1, random_state=0).fit(POINTS, POINTS[:, 0])
    assert_array_equal(plot_loss(model, ax=ax).lines[0].get_ydata(), model.loss_curve_)


@pytest.mark.parametrize("features", [1, 2, 4])
def test_map_shows_samples_links_and_units(ax, features):
    points = POINTS[:, :features]
    som = SelfOrganizingMap((3, 4), algorithm="batch").fit(points)
    samples, links, units = plot_map(som, points, ax=ax).collections
    assert (len(samples.get_offsets()), len(links.get_segments())) == (60, 17)
    if features <= 2:
        assert_allclose(units.get_offsets()[:, :features], som.weights_)


@pytest.mark.parametrize(
    ("shape", "topology", "corners"),
    [((2, 5), "hexagonal", 6), ((2, 5), "rectangular", 4), (10, "ring", 4)],
)
def test_u_matrix_has_a_cell_at_each_unit(ax, shape, topology, corners):
    som = SelfOrganizingMap(shape, topology, algorithm="batch").fit(POINTS)
    cells = plot_u_matrix(som, ax=ax).collections[0]
    centres = [path.vertices[:corners].mean(axis=0) for path in cells.get_paths()]
    assert_allclose(centres, som.grid_.positions, atol=1e-12)
    assert_array_equal(cells.get_array(), som.u_matrix().ravel())


def test_refuses_what_it_cannot_draw(ax):
    with pytest.raises(InputError, match="fitted"):
        plot_map(SelfOrganizingMap(), ax=ax)
    with pytest.raises(InputError, match=r"\(rows, 2\)"):
        plot_decision_boundary(Perceptron(), POINTS, np.zeros(60), ax=ax)


def test_map_colours_samples_and_units_by_class(ax):
    points, names = [[0, 0], [0, 0.1], [0, 0.2], [9, 9]], ["a", "b", "b", "a"]
    settings = {"shape": 3, "topology": "line", "init": [[0, 0], [5, 5], [9, 9]], "max_iter": 0}
    a, b, _, units = plot_map(
        SelfOrganizingMap(**settings).fit(points), points, names, ax
    ).collections
    assert a.get_offsets().tolist() == [[0, 0], [9, 9]]
    red_green_blue = [b.get_facecolor()[0, :3], [1, 1, 1], a.get_facecolor()[0, :3]]
    assert_allclose(units.get_facecolor()[:, :3], red_green_blue)
    labelled = plot_map(SOMClassifier(**settings).fit(points, names), None, ax).collections[-1]
    assert_allclose(labelled.get_facecolor()[::2, :3], red_green_blue[::2])
    with pytest.raises(InputError, match="4 rows in X but 3 labels"):
        plot_map(SelfOrganizingMap(**settings).fit(points), points, names[1:])


def test_axes_keep_their_width_when_each_step_is_drawn_anew():
    bits, both = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    ax, rule, widths = Figure().add_subplot(), Perceptron(), []
    for _ in range(3):
        ax.clear()
        plot_decision_boundary(rule.partial_fit(bits, both), bits, both, ax=ax)
        widths.append(ax.get_position().width)
    assert widths == pytest.approx([widths[0]] * 3)
    with pytest.raises(InputError, match="missing label"):
        plot_decision_boundary(rule, bits, [0, 0, None, 1])
