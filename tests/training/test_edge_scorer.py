import numpy as np

import nnopt
from nnopt.learners.mlp import MLP
from nnopt.training.edges import train_edge_scorer
from nnopt.training.instances import generate_many


def share_of_tour(problem, tour, **options):
    """The share of a tour's edges that are among their cities' three candidates."""
    chosen = nnopt.candidates(problem, 3, **options)[tour]
    return np.mean([(chosen == np.roll(tour, step)[:, None]).any(axis=1) for step in (1, -1)])


def test_a_scorer_trained_from_nothing_finds_more_of_an_optimal_tour_than_distance_does():
    parts = train_edge_scorer(generate_many(12, (80, 120)), 0, 1.0, lambda done: None, base=None)
    assert set(parts) == {"edge-mlp", "edge-quick"}
    unseen = nnopt.TSP.from_points(np.random.default_rng(5).random((200, 2)))
    best = nnopt.solve(unseen, prove=True, seed=0).solution
    learnt = share_of_tour(unseen, best, model=nnopt.Model(parts))
    untrained = nnopt.Model({"edge-mlp": MLP.random(parts["edge-mlp"].sizes, seed=0)})
    assert learnt > share_of_tour(unseen, best, ranking="distance") + 0.05
    assert learnt > share_of_tour(unseen, best, model=untrained) + 0.05
