"""Combinatorial optimisation with Hopfield nets and self-organising maps.

Each name is imported on first use, so that a program waits only for the parts that it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnopt.batch import solve_many
    from nnopt.errors import InputError
    from nnopt.evaluators.evaluation import Evaluation, evaluate
    from nnopt.fleets.methods import AutoRoutes
    from nnopt.fleets.network.schedule import FleetRingSettings
    from nnopt.formats.catalogue import instance
    from nnopt.formats.reading import read
    from nnopt.formats.solutions import read_solution, write_solution
    from nnopt.formats.writing import write
    from nnopt.graphs.methods import HopfieldExchange
    from nnopt.jobs.position import PositionDiscrete
    from nnopt.jobs.result import Interrupted, Progress, Result, Stage
    from nnopt.networks.boolean import BooleanNet
    from nnopt.networks.groups import Groups
    from nnopt.networks.hopfield import HopfieldNet
    from nnopt.networks.memory import AssociativeMemory
    from nnopt.networks.ring import Ring
    from nnopt.networks.weights import Weights
    from nnopt.pipeline.solve import encode, solve
    from nnopt.precompiling import precompile
    from nnopt.problems.base import Problem, Violation
    from nnopt.problems.ising import Ising
    from nnopt.problems.maxcut import MaxCut
    from nnopt.problems.model.problem import ConstraintModel
    from nnopt.problems.multiflop import MultiFlop
    from nnopt.problems.qap import QAP
    from nnopt.problems.qubo import QUBO
    from nnopt.problems.routing.problem import Routing
    from nnopt.problems.routing.vehicles import Vehicle
    from nnopt.problems.tour.problem import TSP
    from nnopt.problems.vertices import Clique, Coloring, IndependentSet
    from nnopt.solvers.annealing.cooling import HopfieldAnnealing
    from nnopt.solvers.bifurcation import Bifurcation
    from nnopt.solvers.discrete import HopfieldDiscrete
    from nnopt.solvers.permutation.softassign import PositionTank
    from nnopt.solvers.ring import RingSettings
    from nnopt.solvers.tank import HopfieldTank
    from nnopt.tours.bound import lower_bound
    from nnopt.tours.candidates.listing import candidates
    from nnopt.tours.methods import AutoTour
    from nnopt.tours.network.dynamics import HopfieldEdges
    from nnopt.training.tune import tune
    from nnopt.tuning.model import Model

__all__ = [
    "QAP",
    "QUBO",
    "TSP",
    "AssociativeMemory",
    "AutoRoutes",
    "AutoTour",
    "Bifurcation",
    "BooleanNet",
    "Clique",
    "Coloring",
    "ConstraintModel",
    "Evaluation",
    "FleetRingSettings",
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
    "Routing",
    "Stage",
    "Vehicle",
    "Violation",
    "Weights",
    "candidates",
    "encode",
    "evaluate",
    "instance",
    "lower_bound",
    "precompile",
    "read",
    "read_solution",
    "solve",
    "solve_many",
    "tune",
    "write",
    "write_solution",
]

_NAMES_BY_MODULE = {
    "batch": ["solve_many"],
    "precompiling": ["precompile"],
    "errors": ["InputError"],
    "tours.bound": ["lower_bound"],
    "evaluators.evaluation": ["Evaluation", "evaluate"],
    "formats.catalogue": ["instance"],
    "formats.reading": ["read"],
    "formats.solutions": ["read_solution", "write_solution"],
    "formats.writing": ["write"],
    "networks.boolean": ["BooleanNet"],
    "networks.groups": ["Groups"],
    "networks.hopfield": ["HopfieldNet"],
    "networks.memory": ["AssociativeMemory"],
    "networks.ring": ["Ring"],
    "networks.weights": ["Weights"],
    "tours.candidates.listing": ["candidates"],
    "graphs.methods": ["HopfieldExchange"],
    "jobs.position": ["PositionDiscrete"],
    "jobs.result": ["Interrupted", "Progress", "Result", "Stage"],
    "pipeline.solve": ["encode", "solve"],
    "fleets.methods": ["AutoRoutes"],
    "tours.methods": ["AutoTour"],
    "problems.base": ["Problem", "Violation"],
    "problems.model.problem": ["ConstraintModel"],
    "problems.ising": ["Ising"],
    "problems.maxcut": ["MaxCut"],
    "problems.multiflop": ["MultiFlop"],
    "problems.qap": ["QAP"],
    "problems.qubo": ["QUBO"],
    "problems.routing.problem": ["Routing"],
    "problems.routing.vehicles": ["Vehicle"],
    "problems.tour.problem": ["TSP"],
    "problems.vertices": ["Clique", "Coloring", "IndependentSet"],
    "solvers.annealing.cooling": ["HopfieldAnnealing"],
    "solvers.bifurcation": ["Bifurcation"],
    "solvers.discrete": ["HopfieldDiscrete"],
    "tours.network.dynamics": ["HopfieldEdges"],
    "solvers.permutation.softassign": ["PositionTank"],
    "fleets.network.schedule": ["FleetRingSettings"],
    "solvers.ring": ["RingSettings"],
    "solvers.tank": ["HopfieldTank"],
    "training.tune": ["tune"],
    "tuning.model": ["Model"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> Any:
        if name in _MODULE_OF:
            import_module("numpy")  # Threads that enter it by different submodules would clash.
            globals()[name] = getattr(import_module(f"nnopt.{_MODULE_OF[name]}"), name)
            return globals()[name]
        if name.isidentifier() and not name.startswith("_") and find_spec(f"nnopt.{name}"):
            return import_module(f"nnopt.{name}")
        raise AttributeError(f"module 'nnopt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *globals()})
