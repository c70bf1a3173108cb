import itertools

import numpy as np
import pytest

from nnopt.runtime.rng import random_state
from nnopt.runtime.run import Run
from nnopt.tours.search.kicks import SearchSettings, improve, new_search
from nnopt.tours.search.sweeps import Sweeper
from nnopt.tours.search.tour import UNBREAKABLE, new_tour

NONE_FIXED = np.empty((0, 2), np.int64)


def length(matrix, order):
    return matrix[order, np.roll(order, -1)].sum()


def sweeper_for(graph, order, fixed=NONE_FIXED, threads=1):
    gains, run = [], Run(seed=0, threads=threads)
    tour = new_tour(graph.metric, fixed, order.astype(np.uint32))
    return Sweeper(graph, tour, run, run.generator(), gains.append), gains


@pytest.mark.parametrize(("stretches", "threads"), [(1, 1), (3, 1), (4, 2)])
def test_the_gain_is_real_and_fixed_edges_stay(graph_of, stretches, threads):
    graph, matrix = graph_of(300, seed=stretches)
    order = np.random.default_rng(0).permutation(300)
    fixed = np.column_stack([order, np.roll(order, -1)])[[0, 1, 2, 50, 170, 299]]
    sweeper, gains = sweeper_for(graph, order, fixed, threads)
    sweeper.descend(10, stretches)
    sweeper.kick(300, 10, 100, stretches)

    cities, legs, positions, _ = sweeper.tour
    assert (cities[positions] == np.arange(300)).all()
    assert length(matrix, order) - length(matrix, cities) == gains[-1] > 0
    assert gains == sorted(gains)
    edges = np.column_stack([cities, np.roll(cities, -1)])
    assert {frozenset(edge) for edge in edges[legs == UNBREAKABLE]} == set(map(frozenset, fixed))
    assert (legs == matrix[tuple(edges.T)])[legs != UNBREAKABLE].all()


@pytest.mark.parametrize("seed", range(4))
def test_descent_ends_where_no_three_edges_can_be_exchanged(graph_of, seed):
    graph, matrix = graph_of(16, seed, count=15)
    sweeper, _ = sweeper_for(graph, np.random.default_rng(seed).permutation(16))
    for _ in range(6):
        sweeper.descend(1)
    tour = sweeper.tour.cities.tolist()
    for i, j, k in itertools.combinations(range(17), 3):
        for b, c in itertools.product((tour[i:j], tour[i:j][::-1]), (tour[j:k], tour[j:k][::-1])):
            for middle in (b + c, c + b):
                assert length(matrix, tour[:i] + middle + tour[k:]) >= length(matrix, tour)


def test_threads_do_not_change_what_stretches_find(graph_of):
    graph, _ = graph_of(400, seed=0)
    tours = []
    for threads in (1, 2):
        sweeper, _ = sweeper_for(graph, np.arange(400), threads=threads)
        sweeper.descend(10)
        sweeper.kick(400, 10, 50, stretches=2)
        tours.append(sweeper.tour.cities.tolist())
    assert tours[0] == tours[1]


def test_a_long_run_of_moves_pauses_and_goes_on_as_if_it_had_not(graph_of):
    graph, matrix = graph_of(2000, seed=0)
    order = np.random.default_rng(0).permutation(2000).astype(np.uint32)
    outcomes = []
    for piece in (2000, 7):
        tour = new_tour(graph.metric, NONE_FIXED, order)
        search = new_search(tour, random_state(np.random.default_rng(0)))
        total = done = pauses = 0
        while len(cities := order[done : done + piece]):
            gain, count = improve(graph, tour, search, SearchSettings(10, 1, 1e-6), cities, False)
            total, done, pauses = total + gain, done + count, pauses + (count < len(cities))
        assert pauses
        assert total == length(matrix, order) - length(matrix, tour.cities)
        outcomes.append(tour.cities.tolist())
    assert outcomes[0] == outcomes[1]
