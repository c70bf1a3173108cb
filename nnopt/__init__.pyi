# The public names, which `__init__.py` reads from here.

from .batch import solve_many as solve_many
from .errors import InputError as InputError
from .evaluators.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .fleets.methods import AutoRoutes as AutoRoutes
from .fleets.network.schedule import FleetRingSettings as FleetRingSettings
from .formats.catalogue import instance as instance
from .formats.reading import read as read
from .formats.solutions import read_solution as read_solution, write_solution as write_solution
from .formats.writing import write as write
from .graphs.methods import HopfieldExchange as HopfieldExchange
from .jobs.position import PositionDiscrete as PositionDiscrete
from .jobs.result import (
    Interrupted as Interrupted,
    Progress as Progress,
    Result as Result,
    Stage as Stage,
)
from .networks.boolean import BooleanNet as BooleanNet
from .networks.groups import Groups as Groups
from .networks.hopfield import HopfieldNet as HopfieldNet
from .networks.memory import AssociativeMemory as AssociativeMemory
from .networks.ring import Ring as Ring
from .networks.weights import Weights as Weights
from .pipeline.solve import encode as encode, solve as solve
from .precompiling import precompile as precompile
from .problems.base import Problem as Problem, Violation as Violation
from .problems.ising import Ising as Ising
from .problems.maxcut import MaxCut as MaxCut
from .problems.model.problem import ConstraintModel as ConstraintModel
from .problems.multiflop import MultiFlop as MultiFlop
from .problems.qap import QAP as QAP
from .problems.qubo import QUBO as QUBO
from .problems.routing.problem import Routing as Routing
from .problems.routing.vehicles import Vehicle as Vehicle
from .problems.tour.problem import TSP as TSP
from .problems.vertices import (
    Clique as Clique,
    Coloring as Coloring,
    IndependentSet as IndependentSet,
)
from .solvers.annealing.cooling import HopfieldAnnealing as HopfieldAnnealing
from .solvers.bifurcation import Bifurcation as Bifurcation
from .solvers.discrete import HopfieldDiscrete as HopfieldDiscrete
from .solvers.permutation.softassign import PositionTank as PositionTank
from .solvers.ring import RingSettings as RingSettings
from .solvers.tank import HopfieldTank as HopfieldTank
from .tours.bound import lower_bound as lower_bound
from .tours.candidates.listing import candidates as candidates
from .tours.methods import AutoTour as AutoTour
from .tours.network.dynamics import HopfieldEdges as HopfieldEdges
from .training.tune import tune as tune
from .tuning.model import Model as Model
