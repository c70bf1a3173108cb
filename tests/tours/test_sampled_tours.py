from itertools import islice

import numpy as np
import pytest

import nnopt
from nnopt.runtime.run import Run
from nnopt.tours.candidates.choice import choose_edges
from nnopt.tours.candidates.sampled_tours import sampled_tours
from nnopt.tours.encoders.circuit import Circuit
from nnopt.training.instances import generate

POINTS = np.random.default_rng(0).random((300, 2))
FAR = POINTS + np.array([10, 0]) * (np.arange(300) % 6)[:, None]


def choice_for(circuit, ranking="mlp"):
    return choose_edges(circuit, circuit.plain_tour(), 5, Run(seed=0), ranking=ranking)


def drawn(problem, count):
    circuit = Circuit(problem)
    tours = sampled_tours(circuit.metric, choice_for(circuit).scored, np.random.default_rng(0))
    return [circuit.solution_of(tour) for tour in islice(tours, count)]


def edges_of(tour):
    return {frozenset(pair) for pair in zip(tour, np.roll(tour, 1), strict=True)}


@pytest.mark.parametrize(
    "problem",
    [
        nnopt.TSP.from_points(POINTS),
        nnopt.TSP.from_points(POINTS, closed=False, start=7, end=9),
        nnopt.TSP.from_points(POINTS, fixed_edges=[(0, 1), (1, 2), (50, 200)]),
        generate("one-way", 120, seed=0),
    ],
    ids=["closed", "path", "fixed edges", "one-way"],
)
def test_each_is_feasible_and_new(problem):
    tours = drawn(problem, 10)
    assert all(nnopt.evaluate(problem, tour).feasible for tour in tours)
    assert len({frozenset(edges_of(tour)) for tour in tours}) == 10


def test_a_few_hold_nearly_every_edge_of_the_published_optimum(data):
    problem = nnopt.instance("pr1002")
    best = edges_of(nnopt.read_solution(problem, next(data.rglob("pr1002.opt.tour"))))
    tours = [edges_of(tour) for tour in drawn(problem, 20)]
    assert all(len(best & tour) > 0.6 * len(best) for tour in tours)
    assert len(best - set().union(*tours)) < 0.01 * len(best)


@pytest.mark.parametrize("on_each_leg", [0, 30, -0.5])
def test_none_are_drawn_among_far_clusters(on_each_leg):
    for points, drawable in (FAR, False), (POINTS, True):
        on_map = nnopt.TSP.from_points(points)
        for problem in on_map, nnopt.TSP.from_matrix(on_map.distances() + on_each_leg):
            assert (choice_for(Circuit(problem)).scored is not None) == drawable


def test_alpha_values_are_no_odds():
    assert choice_for(Circuit(nnopt.TSP.from_points(POINTS)), "alpha").scored is None
