from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nnopt
from nnopt import plotting
from nnopt.learners import Perceptron, SOMClassifier

POINTS = np.random.default_rng(0).random((12, 2))
SIDES = np.where(POINTS[:, 0] > 0.5, "the right side", "the left side")
TOUR = nnopt.TSP.from_points(POINTS)
FLEET = nnopt.Routing.from_points(POINTS, demands=1, capacity=3)
WITH_LEGENDS = {
    "regions": lambda ax: plotting.plot_decision_boundary(
        Perceptron().fit(POINTS, SIDES), POINTS, SIDES, ax
    ),
    "map": lambda ax: plotting.plot_map(SOMClassifier(3).fit(POINTS, SIDES), POINTS, SIDES, ax),
    "curve": lambda ax: plotting.plot_convergence(TOUR, nnopt.solve(TOUR, "ring", seed=0), ax),
    "fleet": lambda ax: plotting.plot_tour(FLEET, [[1, 2, 3], [4, 5, 6], [7, 8]], ax),
}


@pytest.mark.parametrize("own_axes", [False, True])
@pytest.mark.parametrize("name", WITH_LEGENDS)
def test_a_legend_is_in_the_figure_and_outside_the_data(name, own_axes):
    axes = WITH_LEGENDS[name](plt.subplots(1, 2, figsize=(9, 4))[1][0] if own_axes else None)
    axes.figure.draw_without_rendering()
    legend = axes.get_legend().get_window_extent()
    assert not legend.count_overlaps([other.bbox for other in axes.figure.axes])
    assert axes.figure.bbox.count_contains(legend.corners()) == 4


def test_pyplot_can_show_a_plot_but_not_one_saved_or_drawn_on_another_thread(tmp_path):
    plt.close("all")
    result = nnopt.solve(TOUR, "ring", seed=0)
    plotting.save_plot(TOUR, result, tmp_path / "run.svg")
    with ThreadPoolExecutor() as pool:
        pool.submit(plotting.plot_tour, TOUR, result.solution).result()
    assert plt.get_fignums() == []
    assert plotting.plot_tour(TOUR, result.solution).figure is plt.gcf()
