import array_api_strict
import networkx as nx
import numpy as np
import pytest

from nnopt import ConstraintModel, HopfieldNet, HopfieldTank, InputError, MaxCut, encode, solve
from nnopt.runtime.run import Run
from nnopt.solvers.bifurcation import Bifurcation
from nnopt.solvers.tank import relax

CUT = MaxCut(nx.gnp_random_graph(40, 0.4, seed=0))


def assignment():
    costs = np.random.default_rng(0).integers(1, 100, 36)
    model = ConstraintModel(36, minimize=costs)
    model.exactly(1, np.arange(36).reshape(6, 6))
    model.at_most(1, np.arange(36).reshape(6, 6).T)
    return model


@pytest.mark.parametrize(
    ("problem", "settings"), [(CUT, HopfieldTank), (assignment(), HopfieldTank), (CUT, Bifurcation)]
)
def test_any_array_library_gives_what_numpy_does(problem, settings):
    on_numpy, on_strict = (
        solve(problem, settings(steps=60, arrays=arrays), seed=0)
        for arrays in (None, array_api_strict)
    )
    assert on_strict.solution.tolist() == on_numpy.solution.tolist()


def test_at_constant_gain_the_net_reaches_a_fixed_point_of_the_logistic():
    net = HopfieldNet([[0, 1, -2], [1, 0, 3], [-2, 3, 0]], [0.5, -1, 0.2])
    activation, _ = relax(net, Run(seed=0), HopfieldTank(hot=2, cold=2, steps=200))
    field = net.weights.product(activation) + net.bias
    temperatures = field / np.log(activation / (1 - activation))
    assert ((activation > 0.05) & (activation < 0.95)).all()
    assert temperatures == pytest.approx(temperatures[1], rel=0.05)


def test_multipliers_solve_an_assignment_before_any_descent():
    model = assignment()
    encoded, relaxed, _ = solve(model, "hopfield-tank", seed=0).stages
    assert (encoded.name, relaxed.name, relaxed.feasible) == ("encode", "hopfield-tank", True)
    assert relaxed.objective == solve(model, seed=0).objective


def test_a_callback_sees_the_activations_and_clamped_ones_stay():
    seen = []
    solve(CUT, "hopfield-tank", seed=0, callback=lambda progress: seen.append(progress.state))
    assert np.abs(seen[0] - 0.5).mean() < 0.1
    assert np.abs(seen[-1] - 0.5).mean() > 0.45
    activation, _ = relax(encode(CUT).network.clamp({0: 1, 1: 0}), Run(seed=0), HopfieldTank())
    assert activation[:2].tolist() == [1, 0]


def test_what_is_no_array_library_is_refused():
    with pytest.raises(InputError, match="like cupy"):
        solve(CUT, HopfieldTank(arrays="gpu"))
