import itertools

import numpy as np
import pytest

import nnopt
from nnopt.problems.convert import as_problem

dimod = pytest.importorskip("dimod")
sampler = pytest.importorskip("nnopt.interop.dimod_sampler").SimulatedAnnealingSampler()


def mixed_cqm(seed):
    rng = np.random.default_rng(seed)
    a, b, c = dimod.Binary("a"), dimod.Binary("b"), dimod.Binary(("a", "b"))
    s, t = dimod.Spins("st")
    i = dimod.Integer("i", lower_bound=-1, upper_bound=2)

    def expression():
        terms = a, b, c, s, t, i, a * b, s * t, s * i, b * t, i * i, c * i
        return sum(int(rng.integers(-4, 5)) / 2 * term for term in terms) + 0.5

    cqm = dimod.CQM()
    cqm.set_objective(expression())
    cqm.add_constraint(expression() <= 3, label="hard")
    cqm.add_constraint(expression() >= 1, label="wish", weight=1.5)
    cqm.add_constraint(a + 2 * c + s == 1, label="square", weight=2, penalty="quadratic")
    cqm.add_discrete(["b", ("a", "b")], label="one")
    return cqm


def every_sample(cqm):
    values = {"s": (-1, 1), "t": (-1, 1), "i": range(-1, 3)}
    rows = list(itertools.product(*(values.get(name, (0, 1)) for name in cqm.variables)))
    return dimod.SampleSet.from_samples_cqm((rows, list(cqm.variables)), cqm)


@pytest.mark.parametrize("seed", range(3))
def test_energies_and_feasibility_are_dimods(seed):
    cqm = mixed_cqm(seed)
    model, samples = as_problem(cqm), every_sample(cqm)
    for row in samples.data():
        checked = nnopt.evaluate(model, dict(row.sample))
        assert (checked.objective, checked.feasible) == (row.energy, row.is_feasible)
    best = samples.filter(lambda row: row.is_feasible).first.energy
    result = nnopt.solve(cqm)
    assert result.objective == best
    assert dimod.SampleSet.from_samples_cqm(result.labeled, cqm).first.energy == best


@pytest.mark.parametrize(("weight", "limit"), [(1 + 9e-7, 1), (1 + 2e-6, 1), (10**7 + 10, 10**7)])
def test_the_tolerance_is_dimods(weight, limit):
    cqm = dimod.CQM()
    cqm.add_constraint(weight * dimod.Binary("a") <= limit)
    assert nnopt.evaluate(cqm, [1]).feasible == cqm.check_feasible({"a": 1})


def test_integers_need_a_bound_from_somewhere():
    cqm, count = dimod.CQM(), dimod.Integer("count")
    cqm.set_objective(-count)
    with pytest.raises(nnopt.InputError, match="'count' needs a finite upper bound"):
        nnopt.solve(cqm)
    cqm.add_constraint(3 * count <= 20)
    assert nnopt.solve(cqm).labeled == {"count": 6}
    cqm.add_constraint(dimod.Real("level") <= 1)
    with pytest.raises(nnopt.InputError, match="'level' is continuous"):
        nnopt.solve(cqm)


def test_sample_cqm_returns_the_best_of_a_small_model():
    cqm = mixed_cqm(0)
    feasible = every_sample(cqm).filter(lambda row: row.is_feasible)
    samples = sampler.sample_cqm(cqm, time_limit=60, num_reads=5)
    assert samples.record.is_feasible.all()
    assert samples.record.energy.tolist() == sorted(feasible.record.energy)[:5]
    cqm.add_constraint(dimod.Binary("a") >= 2)
    assert sampler.sample_cqm(cqm).record.is_feasible.tolist() == [False]


@pytest.mark.parametrize("most", [1, 4])
def test_sample_cqm_returns_distinct_answers(most):
    cqm, size = dimod.CQM(), 30
    amounts = [dimod.Integer(item, upper_bound=most) for item in range(size)]
    cqm.set_objective(sum(item * amount for item, amount in enumerate(amounts)))
    cqm.add_constraint(sum(amounts) == 3 * most)
    samples = sampler.sample_cqm(cqm, num_reads=4, seed=0, threads=1)
    assert len(samples.aggregate()) == 4
    assert samples.record.is_feasible.all()
    assert samples.record.energy[0] == 3 * most


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_time_limit_gives_distinct_samples(vartype):
    bqm = dimod.generators.gnp_random_bqm(8, 0.8, vartype, random_state=0)
    energies = sorted(dimod.ExactSolver().sample(bqm).record.energy)
    samples = sampler.sample(bqm, time_limit=5, num_reads=4, seed=0)
    assert len(samples.aggregate()) == 4
    assert samples.first.energy == pytest.approx(energies[0])
    assert samples.record.energy.max() < np.median(energies)


def test_a_time_limit_cuts_a_schedule_short():
    bqm = dimod.generators.gnp_random_bqm(8, 0.8, "SPIN", random_state=0)
    samples = sampler.sample(bqm, time_limit=0.05, num_reads=999, num_sweeps=10**10, threads=1)
    assert 0 < len(samples) < 999
