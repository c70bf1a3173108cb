import itertools

import numpy as np
import pytest
from scipy import sparse

from nnopt import Groups, HopfieldNet, InputError, Weights
from nnopt.networks.weights import DenseWeights, SparseWeights

THREE = [[0, 1, -2], [1, 0, 3], [-2, 3, 0]]


class Products(Weights):
    """Structured weights that tell nothing but their product."""

    def __init__(self, matrix):
        self.size, self._matrix = len(matrix), matrix

    def product(self, states):
        return self._matrix @ states


def states(size):
    return [np.array(bits) for bits in itertools.product((0, 1), repeat=size)]


def random_net(seed, kind=SparseWeights, size=12, upper=(3, 4)):
    rng = np.random.default_rng(seed)
    half = np.triu(rng.normal(size=(size, size)), 1)
    groups = Groups(rng.integers(-1, 3, (2, size)), (3, 4), upper, strength=(0.3, 0.7))
    return HopfieldNet(kind(half + half.T), rng.normal(size=size), groups)


@pytest.mark.parametrize("store", [np.array, sparse.coo_array])
def test_three_neurons_have_two_stable_states(store):
    net = HopfieldNet(store(THREE))
    stable = {tuple(state): net.energy(state) for state in states(3) if net.is_stable(state)}
    assert stable == {(0, 0, 0): 0, (0, 1, 1): -3}
    assert net.matrix().tolist() == THREE


def test_a_step_follows_the_field_and_stays_at_zero():
    net = HopfieldNet(THREE)
    assert net.field([0, 1, 0]).tolist() == [1, 0, 3]
    assert net.step([0, 1, 0], 2).tolist() == [0, 1, 1]
    assert net.step([0, 1, 0], 1).tolist() == [0, 1, 0]
    assert net.step([1, 1, 1], 0).tolist() == [0, 1, 1]


@pytest.mark.parametrize("kind", [SparseWeights, DenseWeights, Products])
@pytest.mark.parametrize("seed", range(5))
def test_each_change_lowers_the_energy_until_the_net_is_stable(kind, seed):
    net = random_net(seed, kind, upper=(5, np.inf))
    state = np.ones(net.size, dtype=int)
    trajectory = net.settle(state, seed)
    assert len(trajectory.neurons) > 0
    assert (np.diff(trajectory.energies) < 0).all()
    for neuron, energy in zip(trajectory.neurons, trajectory.energies[1:], strict=True):
        state = net.step(state, neuron)
        assert net.energy(state) == pytest.approx(energy)
    assert state.tolist() == trajectory.state.tolist()
    assert (net.field(state) * (2 * state - 1) >= 0).all()


@pytest.mark.parametrize("kind", [SparseWeights, DenseWeights, Products])
def test_energy_and_field_are_those_of_the_explicit_matrix(kind):
    net = random_net(0, kind, size=5)
    matrix = net.matrix()
    assert matrix.shape == (6, 6)
    assert np.allclose(matrix, matrix.T)
    assert not matrix.diagonal().any()
    for state in states(5):
        full = np.append(state, 1)
        assert net.energy(state) == pytest.approx(-full @ matrix @ full / 2)
        assert net.field(state) == pytest.approx((matrix @ full)[:5])


def test_clamped_neurons_never_change():
    net = HopfieldNet(THREE).clamp({0: 1})
    assert net.settle([0, 0, 0], seed=0).state.tolist() == [1, 1, 1]
    assert net.step([1, 1, 1], 0).tolist() == [1, 1, 1]
    assert net.clamp({1: 0, 2: 1}).settle().state.tolist() == [1, 0, 1]


def test_a_seed_repeats_a_run():
    net = random_net(1, size=40)
    assert net.settle(seed=3).neurons.tolist() == net.settle(seed=3).neurons.tolist()
    assert net.settle(seed=3).neurons.tolist() != net.settle(seed=4).neurons.tolist()


def test_rounding_error_is_not_a_field():
    weights = np.zeros((4, 4))
    weights[0, 1:] = weights[1:, 0] = 0.1, 0.2, -0.3
    assert HopfieldNet(weights, clamped={1: 1, 2: 1, 3: 1}).is_stable([0, 1, 1, 1])


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: HopfieldNet([[0, 1], [2, 0]]), "symmetric"),
        (lambda: HopfieldNet([[1, 0], [0, 0]]), "zero diagonal"),
        (lambda: HopfieldNet([[0, 1, 2]]), "square"),
        (lambda: HopfieldNet([[0, np.nan], [np.nan, 0]]), "finite"),
        (lambda: HopfieldNet(THREE, [1]), "bias"),
        (lambda: HopfieldNet(THREE, groups=Groups([[1, 1]], 1, 1)), "column"),
        (lambda: HopfieldNet(THREE, clamped={3: 1}), "no neuron 3"),
        (lambda: HopfieldNet(THREE, clamped={0: -1}), "0 or 1"),
        (lambda: HopfieldNet(THREE).energy([1, -1, 1]), "0 or 1"),
        (lambda: HopfieldNet(THREE).settle([1, 0]), "3 values"),
        (lambda: HopfieldNet(THREE, groups=Groups([[1, 1, 1]], 0, 2)).matrix(), "inequality"),
        (lambda: HopfieldNet(sparse.csr_array((50_000, 50_000))).matrix(), "at most 12,000"),
        (lambda: Groups([[1, 1]], 2, 1), "lower limit"),
    ],
)
def test_bad_input_is_refused(act, cause):
    with pytest.raises(InputError, match=cause):
        act()


def test_a_step_leaves_a_stable_state_alone_despite_rounding():
    net = HopfieldNet([[0, 0.1, 0.2], [0.1, 0, 0], [0.2, 0, 0]], bias=[-0.3, 1, 1])
    assert net.is_stable([0, 1, 1])
    assert net.step([0, 1, 1], 0).tolist() == [0, 1, 1]


def test_one_group_may_be_a_plain_list():
    net = HopfieldNet(np.zeros((3, 3)), groups=Groups([1, 1, 1], 2, 2))
    assert net.settle(seed=0).state.sum() == 2


@pytest.mark.parametrize("options", [{"groups": [[0, 1]]}, {"clamped": [1]}])
def test_groups_and_clamps_of_the_wrong_kind_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        HopfieldNet(np.zeros((3, 3)), **options)


@pytest.mark.parametrize("dtype", [int, float])
def test_dense_weights_with_a_factor_are_those_multiplied_out(dtype):
    upper = np.triu(np.random.default_rng(0).integers(-9, 9, (150, 150)), 1).astype(dtype)
    plain, weights = -2.0 * (upper + upper.T), DenseWeights(upper + upper.T, -2.0)
    for _ in range(2):  # before and after `dense`
        assert np.array_equal(weights.product(upper[:, -3:]), plain @ upper[:, -3:])
        assert np.array_equal(weights.column(70), plain[70])
        assert np.array_equal(weights.magnitudes(), abs(plain).sum(axis=1))
        assert weights.norms() == pytest.approx(np.linalg.norm(plain, axis=1))
        assert np.array_equal(weights.dense(), plain)


@pytest.mark.parametrize("cell", [(0, 599), (599, 0), (300, 301), (598, 599), (255, 256)])
def test_one_unequal_pair_in_a_large_matrix_is_found(cell):
    matrix = 1 - np.eye(600)
    matrix[cell] = 2
    with pytest.raises(InputError, match="symmetric"):
        HopfieldNet(matrix)
