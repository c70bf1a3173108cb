import unittest

import numpy as np
import pytest

import nnopt

dimod = pytest.importorskip("dimod")
testing = pytest.importorskip("dimod.testing")
Sampler = pytest.importorskip("nnopt.interop.dimod_sampler").SimulatedAnnealingSampler


@testing.load_sampler_bqm_tests(Sampler)
class TestConformance(unittest.TestCase):
    def test_api(self):
        testing.assert_sampler_api(Sampler())


def random_bqm(vartype="SPIN", size=10):
    bqm = dimod.generators.gnp_random_bqm(size, 0.6, vartype, random_state=1)
    bqm.set_quadratic(0, 1, -2)
    return bqm.relabel_variables({0: "z", 1: ("a", 1)})


def lowest(bqm):
    return dimod.ExactSolver().sample(bqm).first.energy


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("reads", [1, 33, 100])
def test_there_is_a_row_for_each_read(vartype, reads):
    bqm = random_bqm(vartype)
    samples = Sampler().sample(bqm, num_reads=reads, seed=0)
    testing.assert_sampleset_energies(samples, bqm)
    assert samples.record.num_occurrences.tolist() == [1] * reads
    assert reads == 1 or samples.first.energy == pytest.approx(lowest(bqm))


@pytest.mark.parametrize("rule", ["Metropolis", "Gibbs"])
@pytest.mark.parametrize("at_random", [False, True])
def test_rows_are_independent_and_follow_beta(rule, at_random):
    options = {"proposal_acceptance_criteria": rule, "randomize_order": at_random, "seed": 0}
    bqm = dimod.BQM({"a": 0.5, "b": -0.25}, {("a", "b"): 0.3}, 0, "SPIN")
    samples = Sampler().sample(bqm, beta_range=(1, 1), num_reads=4000, num_sweeps=20, **options)
    exact = dimod.ExactSolver().sample(bqm).record
    chances = np.exp(-exact.energy) / np.exp(-exact.energy).sum()
    assert samples.record.energy.mean() == pytest.approx(chances @ exact.energy, abs=0.03)
    energies = samples.record.energy
    assert abs(np.corrcoef(energies[1:], energies[:-1])[0, 1]) < 0.05


@pytest.mark.parametrize(
    ("options", "chance"),
    [
        ({}, np.exp(-1)),
        ({"proposal_acceptance_criteria": "Gibbs"}, 1 / (1 + np.e)),
        # Each spin is picked a Poisson number of times, and Metropolis always steps back down.
        ({"randomize_order": True}, (1 - np.exp(-1 - np.exp(-1))) / (1 + np.e)),
    ],
)
def test_one_sweep_from_the_ground_state_tells_the_rules_apart(options, chance):
    bqm = dimod.BQM(dict.fromkeys(range(200), 0.5), {}, 0, "SPIN")
    ground = -np.ones((100, 200), dtype=np.int8), range(200)
    samples = Sampler().sample(
        bqm, beta_range=(1, 1), num_sweeps=1, initial_states=ground, seed=0, **options
    )
    assert (samples.record.sample == 1).mean() == pytest.approx(chance, abs=0.015)
    assert samples.info["timing"]["sampling_ns"] > 0


def test_a_seed_repeats_the_rows_on_any_number_of_threads():
    one, two, other = (
        Sampler().sample(
            random_bqm(size=40), num_reads=70, num_sweeps=3, seed=seed, threads=threads
        )
        for seed, threads in [(1, 1), (1, 2), (2, 1)]
    )
    assert one.record.sample.tolist() == two.record.sample.tolist() != other.record.sample.tolist()


@pytest.mark.parametrize("options", [{"num_sweeps": 0}, {"beta_range": (50, 50)}])
@pytest.mark.parametrize("copies", [1, 20])
def test_initial_states_are_where_rows_start(options, copies):
    bqm = dimod.BQM({}, {"ab": -1, "bc": -1, "ac": -1, "cd": 1}, 0, "SPIN")
    starts = [{"d": -1, "c": 1, "b": 1, "a": 1}, {"d": 1, "c": -1, "b": -1, "a": -1}] * copies
    samples = Sampler().sample(bqm, initial_states=starts, **options)
    assert [dict(row) for row in samples.samples(sorted_by=None)] == starts


def test_more_sweeps_cool_further_and_custom_schedules_are_followed():
    bqm = dimod.generators.ran_r(1, 60, seed=0)

    def mean(**options):
        return Sampler().sample(bqm, num_reads=32, seed=0, **options).record.energy.mean()

    assert mean(num_sweeps=500) < mean(num_sweeps=2) - 10
    custom = {"beta_schedule_type": "custom", "num_sweeps_per_beta": 20}
    assert mean(beta_schedule=[0.1, 2], **custom) < mean(beta_schedule=[2, 0.001], **custom) - 100
    assert mean(beta_schedule=[0, np.inf], **custom) < -200
    assert len(Sampler().sample(bqm, num_reads=99, interrupt_function=lambda: True)) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"beta_range": (0, 1)},
        {"beta_range": (1,)},
        {"num_sweeps": -1},
        {"num_sweeps": 10, "num_sweeps_per_beta": 3},
        {"beta_schedule": [1, 2]},
        {"beta_schedule_type": "cubic"},
        {"proposal_acceptance_criteria": "Glauber"},
        {"interrupt_function": 1},
        {"seed": -1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(nnopt.InputError):
        Sampler().sample(random_bqm(), **options)


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_solve_takes_a_bqm(vartype):
    bqm = random_bqm(vartype)
    result = nnopt.solve(bqm, seed=0)
    assert result.objective == pytest.approx(lowest(bqm)) == bqm.energy(result.labeled)


def test_solve_takes_a_binary_cqm():
    a, b, c, d, e = dimod.Binaries("abcde")
    cqm = dimod.CQM()
    cqm.set_objective(7 - 3 * a - 4 * b - 2 * c * d + a * b)
    cqm.add_constraint(2 * a + 3 * b + d + 1 <= 5, label="room")
    cqm.add_constraint(c + e >= 1, label="either")
    cqm.add_constraint(a - e == 0, label="together")
    exact = dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible)
    result = nnopt.solve(cqm, seed=0)
    assert cqm.check_feasible(result.labeled)
    assert result.objective == exact.first.energy
    broken = nnopt.evaluate(cqm, {"a": 1, "b": 1, "c": 0, "d": 0, "e": 0}).violations
    assert [violation.name for violation in broken] == ["room", "either", "together"]
