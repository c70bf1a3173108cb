import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score

from nnopt.learners import SelfOrganizingMap, SOMClassifier
from nnopt.learners.grid import Grid

GRIDS = [((9, 5), "rectangular"), ((9, 5), "hexagonal"), (40, "line"), (40, "ring")]
ALGORITHMS = ["online", "batch"]
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
TRIANGLE = np.random.default_rng(0).dirichlet([1, 1, 1], 3000) @ CORNERS


def grid_distances(shape, topology):
    if topology in ("line", "ring"):
        apart = np.abs(np.subtract.outer(range(shape), range(shape)))
        return apart if topology == "line" else np.minimum(apart, shape - apart)
    row, column = np.indices(shape).reshape(2, -1)
    if topology == "hexagonal":
        row, column = row * 0.75**0.5, column + row % 2 / 2
    return np.hypot(row[:, None] - row, column[:, None] - column)


def with_weights(weights, shape, topology="rectangular"):
    return SelfOrganizingMap(shape, topology, init=weights, max_iter=0).fit(weights)


@pytest.mark.parametrize(
    ("shape", "topology"),
    [*GRIDS, ((3, 1), "hexagonal"), ((3, 2), "hexagonal"), (2, "ring"), (1, "line")],
)
def test_links_join_the_units_that_are_one_apart(shape, topology):
    expected = np.argwhere(np.triu(np.isclose(grid_distances(shape, topology), 1)))
    assert sorted(Grid(shape, topology).links().tolist()) == expected.tolist()


@pytest.mark.parametrize(("shape", "topology"), GRIDS)
@pytest.mark.parametrize("sigma", [0.7, 3.0])
def test_a_step_and_an_epoch_follow_kohonens_rules(shape, topology, sigma):
    generator = np.random.default_rng(0)
    pull = np.exp(-(grid_distances(shape, topology) ** 2) / (2 * sigma**2))
    start, points = generator.random((len(pull), 7)), generator.random((200, 7))
    winners = cdist(points, start).argmin(axis=1)
    som = SelfOrganizingMap(shape, topology, init=start, max_iter=1, sigma=sigma, final_sigma=sigma)
    som.set_params(learning_rate=0.3, final_learning_rate=0.3)
    for point, winner in zip(points[:10], winners, strict=False):
        moved = start + 0.3 * pull[winner, :, None] * (point - start)
        assert_allclose(som.fit([point]).weights_, moved, atol=3e-4)
    means = pull[winners].T @ points / pull[winners].sum(axis=0)[:, None]
    assert_allclose(som.set_params(algorithm="batch").fit(points).weights_, means)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("init", ["pca", "random"])
@pytest.mark.parametrize(("shape", "topology"), [(50, "line"), ((15, 15), "rectangular")])
def test_unfolds_to_fill_a_triangle(shape, topology, init, algorithm):
    som = SelfOrganizingMap(shape, topology, algorithm=algorithm, init=init, random_state=0)
    som.fit(TRIANGLE)
    # No code book beats hexagonal cells, whose mean distance is 0.377 sqrt(cell area).
    ideal = 0.377 * np.sqrt(3**0.5 / 4 / len(som.weights_))
    assert som.quantization_error(TRIANGLE) < 1.35 * ideal
    assert som.topographic_error(TRIANGLE) < (0.15 if topology == "line" else 0.03)
    assert cdist(CORNERS, som.weights_).min(axis=1).max() < 0.2


@pytest.mark.parametrize("shape", [(2, 5), (5, 2)])
def test_a_hexagonal_map_at_its_own_positions_has_no_topographic_error(shape):
    positions = Grid(shape, "hexagonal").positions
    assert_allclose(cdist(positions, positions), grid_distances(shape, "hexagonal"))
    som = with_weights(positions, shape, "hexagonal")
    near = np.repeat(positions, 50, axis=0) + np.random.default_rng(0).normal(0, 0.05, (500, 2))
    assert som.topographic_error(near) == 0
    assert_allclose(som.transform(near), np.repeat(positions, 50, axis=0))
    assert_allclose(som.u_matrix(), np.ones(shape))


def test_errors_and_u_matrix_of_a_folded_line():
    som = with_weights([[0], [10], [1]], 3, "line")
    samples = [[0.25], [9]]
    assert som.winner(samples).tolist() == [0, 1]
    assert som.quantization_error(samples) == (0.25 + 1) / 2
    assert som.topographic_error(samples) == 0.5
    assert som.u_matrix().tolist() == [[10, 9.5, 9]]
    assert with_weights([[0], [10], [1]], 3, "ring").topographic_error(samples) == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-30, 0), (1e30, 0)])
def test_units_of_measurement_do_not_matter(algorithm, scale, offset):
    som = SelfOrganizingMap(algorithm=algorithm, random_state=0)
    expected = som.fit(TRIANGLE).quantization_error(TRIANGLE)
    moved = TRIANGLE * scale + offset
    assert som.fit(moved).quantization_error(moved) / scale == pytest.approx(expected, rel=0.03)


def test_batch_training_resolves_fine_detail_in_distant_clusters():
    points = np.vstack([TRIANGLE, TRIANGLE + 1e5])
    start = np.vstack([TRIANGLE[:20], TRIANGLE[:20] + 1e5])
    som = SelfOrganizingMap(40, "line", algorithm="batch", init=start, sigma=0.05, max_iter=1)
    winners = cdist(points, start).argmin(axis=1)
    means = [points[winners == unit].mean(axis=0) for unit in range(40)]
    assert_allclose(som.fit(points).weights_, means, rtol=0, atol=2e-3)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_finds_clusters(algorithm):
    points, blob = make_blobs(600, 5, centers=4, random_state=0)
    som = SelfOrganizingMap(algorithm=algorithm, n_clusters=4, random_state=0).fit(points)
    assert adjusted_rand_score(blob, som.labels_) > 0.98
    assert_array_equal(som.predict(points), som.labels_)


def test_classifies_the_iris_flowers():
    iris = load_iris()
    som = SOMClassifier((6, 6), "hexagonal", random_state=0)
    assert cross_val_score(som, iris.data, iris.target_names[iris.target]).mean() > 0.92


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_identical_samples_draw_every_unit_to_them(algorithm):
    som = SelfOrganizingMap((3, 3), algorithm=algorithm, n_clusters=2).fit([[4, 2]] * 5)
    assert_allclose(som.weights_, [[4, 2]] * 9)


def test_a_step_is_the_one_worked_by_hand():
    start = np.array([[0.0, 0], [1, 0], [2, 0]])
    som = SelfOrganizingMap(3, "line", init=start, sigma=1, learning_rate=0.5)
    trace = som.trace([[0, 2]])
    assert not hasattr(som, "weights_")
    assert trace.winners.tolist() == [0]
    assert_allclose(trace.distances**2, [[4, 5, 8]])
    assert_allclose(trace.neighborhoods, np.exp([[0, -0.5, -2]]))
    near, far = np.exp([-0.5, -2])
    assert_allclose(trace.weights, [[[0, 1], [1 - near / 2, near], [2 - far, far]]])
    assert_array_equal(som.partial_fit([[0, 2]]).weights_, trace.weights[0])
    assert start.tolist() == [[0, 0], [1, 0], [2, 0]]


@pytest.mark.parametrize(("shape", "topology"), GRIDS)
def test_a_stream_in_any_pieces_organises_as_fit_does(shape, topology):
    fitted = SelfOrganizingMap(shape, topology, random_state=0).fit(TRIANGLE)
    som = SelfOrganizingMap(shape, topology).partial_fit(TRIANGLE[:50])
    trace = som.trace(TRIANGLE[50:60])
    units = np.arange(som.grid_.size)
    apart = som.grid_.distance(units, trace.winners[:, None])
    assert_allclose(trace.neighborhoods, np.exp(-0.5 * (apart / trace.sigmas[:, None]) ** 2))
    som.partial_fit(TRIANGLE[50:53]).partial_fit(TRIANGLE[53:60])
    assert_array_equal(som.weights_, trace.weights[-1])
    som.partial_fit(np.tile(TRIANGLE, (3, 1)))
    assert som.quantization_error(TRIANGLE) < 1.1 * fitted.quantization_error(TRIANGLE)
    for ended in som, fitted:
        assert ended.trace(TRIANGLE[:1]).rates == pytest.approx(0.01)


def test_one_more_sample_keeps_the_clusters():
    points, _ = make_blobs(300, 5, centers=4, random_state=0)
    som = SelfOrganizingMap(n_clusters=4, random_state=0).fit(points)
    before = som.labels_
    assert adjusted_rand_score(before, som.partial_fit(points[:1]).predict(points)) == 1
