"""Continuous neurons off NumPy. The tests that need CuPy and a GPU skip without them."""

import itertools
from functools import partial
from types import ModuleType, SimpleNamespace

import array_api_strict
import numpy as np
import pytest
from scipy import sparse

import nnopt
from nnopt import Bifurcation, Groups, HopfieldNet, HopfieldTank, InputError, solve
from nnopt.runtime.run import Run
from nnopt.solvers.bifurcation import bifurcate
from nnopt.solvers.tank import relax

both_methods = pytest.mark.parametrize("settings", [Bifurcation, HopfieldTank])


@pytest.fixture
def cupy():
    cupy = pytest.importorskip("cupy", reason="needs CuPy and a GPU")
    if not cupy.is_available():
        pytest.skip("needs a GPU")
    return cupy


@pytest.fixture
def stand_in():
    """NumPy under CuPy's name: a GPU's padding, precision and rule, but not its kernels."""
    module, stream = ModuleType("cupy"), SimpleNamespace(synchronize=lambda: None)
    module.asarray, module.clip, module.fuse = np.asarray, np.clip, lambda update: update
    module.cuda = SimpleNamespace(get_current_stream=lambda: stream)
    return module


@pytest.fixture(params=["array_api_strict", "stand_in", "cupy"])
def library(request):
    name = request.param
    return array_api_strict if name == "array_api_strict" else request.getfixturevalue(name)


def spin_glass(size):
    return nnopt.Ising({}, np.triu(np.random.default_rng(0).choice([-1, 1], (size, size)), 1))


def choice():
    """Three of every ten, each with its own cost."""
    costs = np.random.default_rng(0).permutation(40)
    model = nnopt.ConstraintModel(40, minimize=costs)
    model.exactly(3, of=np.arange(40).reshape(4, 10))
    return model, np.sort(costs.reshape(4, 10))[:, :3].sum()


def network_objective(result):
    """What the continuous neurons found, before any descent."""
    return result.stages[1].objective


@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_bifurcation_finds_the_optimum_at_any_scale(library, scale):
    q = scale * np.random.default_rng(1).normal(size=(13, 13))
    states = np.array(list(itertools.product([0, 1], repeat=13)))
    result = solve(nnopt.QUBO(q), Bifurcation(replicas=30, steps=200, arrays=library), seed=0)
    assert network_objective(result) / scale == pytest.approx(
        ((states @ q) * states).sum(1).min() / scale
    )


@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("settings", [partial(Bifurcation, replicas=4), HopfieldTank])
def test_a_planted_dense_cut_is_found(library, settings, dtype):
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=210)
    across = side[:, None] != side
    upper = np.triu(np.where(across, 1, -1) * (rng.random(across.shape) < 0.6), 1)
    cut = nnopt.MaxCut((upper + upper.T).astype(dtype))
    result = solve(cut, settings(steps=60, arrays=library), seed=0)
    assert network_objective(result) == (upper > 0).sum()


def test_multipliers_hold_constraints(library):
    model, least = choice()
    result = solve(model, HopfieldTank(steps=200, arrays=library), seed=0)
    assert result.stages[1].feasible
    assert network_objective(result) == least


@pytest.mark.parametrize(
    ("problem", "settings"), [(spin_glass(30), Bifurcation), (choice()[0], HopfieldTank)]
)
def test_no_step_asks_for_a_value(problem, settings, monkeypatch):
    """Each question stalls a GPU. Twice the steps, in as many pieces, must ask no more."""
    asked, array = [], type(array_api_strict.asarray(0))
    for name in "__bool__", "__float__", "__int__":
        answer = getattr(array, name)
        monkeypatch.setattr(array, name, lambda x, answer=answer: asked.append(1) or answer(x))
    counts = []
    for steps in 64, 128:
        asked.clear()
        solve(problem, settings(steps=steps, arrays=array_api_strict), seed=0)
        counts.append(len(asked))
    assert 0 < counts[1] <= counts[0]


@both_methods
def test_too_many_neurons_are_refused(library, settings):
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(200_000, 200_000))
    with pytest.raises(InputError, match="12,000 neurons"):
        solve(nnopt.MaxCut(path), settings(arrays=library))


def test_too_many_constraints_are_refused(library):
    members = sparse.vstack([sparse.eye_array(1000)] * 150)
    net = HopfieldNet(sparse.csr_array((1000, 1000)), groups=Groups(members, 0, 1))
    with pytest.raises(InputError, match="constraints times variables"):
        relax(net, Run(), HopfieldTank(arrays=library))


def test_a_gpu_comes_near_the_ground_energy_of_a_spin_glass(cupy):
    size = 1001
    result = solve(spin_glass(size), Bifurcation(arrays=cupy), seed=0)
    assert network_objective(result) / size**1.5 < -0.75  # Parisi's limit is -0.763.


def test_a_gpu_gives_the_activations_that_numpy_does(cupy):
    net = nnopt.encode(spin_glass(300)).network
    on_numpy, on_gpu = (
        relax(net, Run(seed=0), HopfieldTank(steps=100, arrays=arrays))[0]
        for arrays in (None, cupy)
    )
    assert on_gpu == pytest.approx(on_numpy, abs=1e-6)


@both_methods
def test_a_seed_repeats_on_a_gpu(cupy, settings):
    problem = spin_glass(1500)
    first, second = (solve(problem, settings(steps=100, arrays=cupy), seed=0) for _ in range(2))
    assert first.solution.tolist() == second.solution.tolist()


@pytest.mark.parametrize(
    ("dynamics", "settings"),
    [(bifurcate, partial(Bifurcation, replicas=4096)), (relax, HopfieldTank)],
)
def test_no_work_is_queued_when_the_clock_is_read(cupy, dynamics, settings):
    run, idle = Run(seed=0), []
    run.listener = lambda _: idle.append(cupy.cuda.get_current_stream().done)
    dynamics(nnopt.encode(spin_glass(3000)).network, run, settings(steps=200, arrays=cupy))
    assert idle
    assert all(idle)
