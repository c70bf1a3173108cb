import numpy as np
import pytest
from PIL import Image

from nnopt import InputError, solve
from nnopt.formats.catalogue import instance
from nnopt.plotting import RingRecorder, plot_convergence, plot_result, plot_tour, save_plot
from nnopt.problems.tour.problem import TSP

SQUARE = np.array([(0, 0), (1, 1), (1, 0), (0, 1)])


@pytest.fixture(scope="module")
def recorded():
    problem, recorder = instance("uniform50"), RingRecorder()
    return problem, solve(problem, "ring", polish=True, seed=0, callback=recorder), recorder


def test_the_line_follows_the_tour():
    _, line = plot_tour(TSP.from_points(SQUARE), [0, 2, 1, 3]).lines
    assert np.array_equal(line.get_xydata(), SQUARE[[0, 2, 1, 3, 0]])
    _, line, _ = plot_tour(TSP.from_points(SQUARE, closed=False), [0, 2, 1, 3]).lines
    assert np.array_equal(line.get_xydata(), SQUARE[[0, 2, 1, 3]])


def test_stops_around_the_date_line_are_drawn_side_by_side():
    problem = TSP.from_points([(-18, 178), (-14, -172), (-21, -175)], "haversine")
    assert np.ptp(plot_tour(problem, [0, 1, 2]).lines[1].get_xdata()) == pytest.approx(10)


def test_the_curve_ends_at_the_result_above_the_optimum(recorded):
    problem, result, _ = recorded
    *stages, optimum = plot_convergence(problem, result).lines
    assert (stages[-1].get_ydata()[-1], optimum.get_ydata()[0]) == (result.objective, 6156)


def test_the_stills_show_a_growing_ring(recorded):
    titles = [axes.get_title() for axes in plot_result(*recorded).axes]
    sizes = [int(title.split()[2]) for title in titles if title.startswith("ring of")]
    assert len(sizes) >= 3
    assert sizes == sorted(set(sizes))


def test_the_gif_is_animated(recorded, tmp_path):
    problem, result, recorder = recorded
    save_plot(problem, result, tmp_path / "growth.gif", recorder)
    with Image.open(tmp_path / "growth.gif") as image:
        assert image.n_frames > len({frame.size for frame in recorder.frames}) >= 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [SQUARE, [(2, 2)] * 4])
def test_names_are_drawn_as_text(tmp_path, points):
    problem = TSP.from_points(points, labels=[r"$\frac$", "<script>", "東京", "a\x00"])
    problem.name = r"$\bad$"
    save_plot(problem, solve(problem), tmp_path / "tour.svg")
    picture = (tmp_path / "tour.svg").read_text("utf-8")
    assert r"$\frac$" in picture
    assert "<script>" not in picture


def test_a_matrix_has_a_curve_but_no_map():
    problem = TSP.from_matrix([[0, 2], [5, 0]])
    assert len(plot_result(problem, solve(problem)).axes) == 1
    with pytest.raises(InputError, match="coordinates"):
        plot_tour(problem, [0, 1])


def customers(count):
    points = np.random.default_rng(0).normal(size=(count, 2))
    return TSP.from_points(points, labels=[f"Customer {number}" for number in range(count)])


def test_a_users_route_fills_the_picture_and_its_names_do_not_overlap():
    problem, recorder = customers(120), RingRecorder()
    figure = plot_result(problem, solve(problem, seed=0, callback=recorder), recorder)
    figure.draw_without_rendering()
    route = max(figure.axes, key=lambda axes: len(axes.texts))
    assert route.bbox.height > 0.7 * figure.bbox.height
    assert route.texts[0].get_text() == "Customer 0"
    boxes = [text.get_window_extent().padded(-1) for text in route.texts]
    assert 40 < len(boxes) < 120
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("order", [[0, 2, 1, 3], [0, 3, 1, 2]])
def test_arrows_point_the_way_of_the_tour(order):
    axes = plot_tour(TSP.from_points(SQUARE, labels="abcd"), order)
    assert sorted(text.get_text() for text in axes.texts) == list("abcd")
    shafts = [arrow.get_path().vertices for arrow in axes.patches]
    steps = [np.sign((shaft[2] - shaft[0]).round(9)) for shaft in shafts]
    found = {(*shaft[0].round(1), *step) for shaft, step in zip(shafts, steps, strict=True)}
    legs = zip(SQUARE[order], SQUARE[np.roll(order, -1)], strict=True)
    assert found == {(*(origin + end) / 2, *(end - origin)) for origin, end in legs}
