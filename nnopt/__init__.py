"""Combinatorial optimisation with Hopfield nets and self-organising maps."""

from typing import Any

from nnopt.errors import InputError
from nnopt.evaluators.bound import lower_bound
from nnopt.evaluators.evaluation import Evaluation, evaluate
from nnopt.formats.catalogue import instance
from nnopt.formats.reading import read
from nnopt.formats.solutions import read_solution, write_solution
from nnopt.formats.writing import write
from nnopt.networks.boolean import BooleanNet
from nnopt.networks.groups import Groups
from nnopt.networks.hopfield import HopfieldNet
from nnopt.networks.memory import AssociativeMemory
from nnopt.networks.ring import Ring
from nnopt.networks.weights import Weights
from nnopt.pipeline.candidates import candidates
from nnopt.pipeline.graphs import HopfieldExchange
from nnopt.pipeline.position import PositionDiscrete
from nnopt.pipeline.result import Interrupted, Progress, Result, Stage
from nnopt.pipeline.solve import encode, solve
from nnopt.pipeline.tours import AutoTour
from nnopt.problems.base import Problem, Violation
from nnopt.problems.constrained import ConstraintModel
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.multiflop import MultiFlop
from nnopt.problems.qap import QAP
from nnopt.problems.qubo import QUBO
from nnopt.problems.tsp import TSP
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.solvers.annealing.cooling import HopfieldAnnealing
from nnopt.solvers.bifurcation import Bifurcation
from nnopt.solvers.discrete import HopfieldDiscrete
from nnopt.solvers.edges.dynamics import HopfieldEdges
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.ring import RingSettings
from nnopt.solvers.tank import HopfieldTank
from nnopt.tuning.model import Model

__all__ = [
    "QAP",
    "QUBO",
    "TSP",
    "AssociativeMemory",
    "AutoTour",
    "Bifurcation",
    "BooleanNet",
    "Clique",
    "Coloring",
    "ConstraintModel",
    "Evaluation",
    "Groups",
    "HopfieldAnnealing",
    "HopfieldDiscrete",
    "HopfieldEdges",
    "HopfieldExchange",
    "HopfieldNet",
    "HopfieldTank",
    "IndependentSet",
    "InputError",
    "Interrupted",
    "Ising",
    "MaxCut",
    "Model",
    "MultiFlop",
    "PositionDiscrete",
    "PositionTank",
    "Problem",
    "Progress",
    "Result",
    "Ring",
    "RingSettings",
    "Stage",
    "Violation",
    "Weights",
    "candidates",
    "encode",
    "evaluate",
    "instance",
    "lower_bound",
    "read",
    "read_solution",
    "solve",
    "tune",
    "write",
    "write_solution",
]


def __getattr__(name: str) -> Any:
    """`tune` loads on first use, since it brings the job runner with it."""
    if name != "tune":
        raise AttributeError(f"module 'nnopt' has no attribute {name!r}")
    from nnopt.training.tune import tune

    return tune
