import numpy as np
import pytest

from nnopt.runtime.run import Run
from nnopt.tours.search.population import Population


@pytest.mark.parametrize(("cities", "threads"), [(150, 1), (450, 2)])
def test_children_are_tours_of_the_stated_length_with_the_fixed_edges(graph_of, cities, threads):
    graph, matrix = graph_of(cities, seed=cities)
    fixed = np.array([(0, 1), (1, 2), (2, 3)])

    def starts(generator):
        while True:
            yield np.r_[0:4, 4 + generator.permutation(cities - 4)].astype(np.uint32)

    population = Population(graph, fixed, starts, 16, Run(seed=1, threads=threads))
    population.grow(16)
    first = population.lengths
    for _ in range(25):
        before = population.lengths
        population.breed()
        assert (population.lengths <= before).all()
        best = population.best
        assert sorted(best) == list(range(cities))
        assert matrix[best, np.roll(best, -1)].sum() == population.lengths.min()
        place = np.argsort(best)
        assert set(abs(place[fixed[:, 0]] - place[fixed[:, 1]])) <= {1, cities - 1}
    assert population.lengths.mean() < first.mean()
    assert population.lengths.min() < first.min()


def test_an_elite_tour_takes_the_place_of_the_longest(graph_of):
    graph, _ = graph_of(100, seed=0)

    def starts(generator):
        while True:
            yield generator.permutation(100).astype(np.uint32)

    population = Population(graph, np.empty((0, 2), np.int64), starts, 8, Run(seed=0, threads=1))
    population.grow(8)
    lengths = sorted(population.lengths)
    population.insert_elite(population.best)
    population.shrink(4)
    assert sorted(population.lengths) == [lengths[0], *lengths[:3]]


def test_a_run_may_stop_before_the_first_tour(graph_of):
    graph, _ = graph_of(100, seed=0)
    run = Run(seed=0, threads=1)
    population = Population(graph, np.empty((0, 2), np.int64), lambda _: iter(()), 8, run)
    run.stop("time_limit")
    population.grow(8)
    assert (len(population), population.differing_cities(), population.breed()) == (0, 0, 0)
