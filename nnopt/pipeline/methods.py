"""The one table of which methods solve which problems."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from nnopt.encoders.base import Encoding
from nnopt.encoders.constrained import encode_model
from nnopt.encoders.multiflop import encode_multiflop
from nnopt.encoders.quadratic import encode_ising, encode_maxcut, encode_qubo
from nnopt.encoders.steps import encode_any_model
from nnopt.encoders.vertices import encode_clique, encode_independent_set, encode_set
from nnopt.errors import InputError, NotApplicable
from nnopt.pipeline import assignments, graphs, models, routes, sparse_tours, tour_proof, tours
from nnopt.pipeline.assignments import QapAnnealing
from nnopt.pipeline.conflict import name_conflict
from nnopt.pipeline.fleet_networks import encode_rings
from nnopt.pipeline.graphs import HopfieldExchange
from nnopt.pipeline.hopfield import Dynamics, Encoder, solve_hopfield
from nnopt.pipeline.job import Job
from nnopt.pipeline.model_proof import linear_form, prove_model
from nnopt.pipeline.position import PositionDiscrete, check_size, encode_by_position
from nnopt.pipeline.proofs import Proofs
from nnopt.pipeline.tours import AutoTour
from nnopt.problems.base import Problem, Solution
from nnopt.problems.constrained import ConstraintModel
from nnopt.problems.ising import Ising
from nnopt.problems.maxcut import MaxCut
from nnopt.problems.multiflop import MultiFlop
from nnopt.problems.qap import QAP
from nnopt.problems.qubo import QUBO
from nnopt.problems.routing.problem import Routing
from nnopt.problems.sparse_tour import SparseTour
from nnopt.problems.tsp import TSP
from nnopt.problems.vertices import Clique, Coloring, IndependentSet
from nnopt.runtime.run import StopReason
from nnopt.solvers.annealing.anneal import anneal
from nnopt.solvers.annealing.cooling import HopfieldAnnealing
from nnopt.solvers.bifurcation import Bifurcation, bifurcate
from nnopt.solvers.discrete import HopfieldDiscrete, settle
from nnopt.solvers.edges.dynamics import HopfieldEdges
from nnopt.solvers.fleet_rings import FleetRingSettings
from nnopt.solvers.permutation.softassign import PositionTank
from nnopt.solvers.ring import RingSettings
from nnopt.solvers.tank import HopfieldTank, relax


@dataclass(frozen=True)
class Method:
    """One way to solve one kind of problem.

    Attributes:
        settings: a frozen dataclass with defaults. `method=` also accepts its instances.
        encode: takes the problem and the settings, and returns what `nnopt.encode` does.
        solve: takes the job and the settings, runs the stages, and returns why it ended. If the
            run was stopped, as by its time limit, the result gives that reason instead.
        as_start: takes the problem and the user's `initial`. Returns that as the method needs it,
            or refuses it.
        check: takes the problem, and raises `NotApplicable` if the method is not for it.
    """

    name: str
    settings: type
    encode: Callable[[Any, Any], Encoding]
    solve: Callable[[Job, Any], StopReason]
    as_start: Callable[[Any, Solution], Solution] = lambda problem, initial: initial
    check: Callable[[Any], object] = lambda problem: None


def hopfield_method(name: str, encoder: Encoder, dynamics: Dynamics, settings: type) -> Method:
    """Return the method that encodes a problem, and runs these dynamics on the net."""
    solve = partial(solve_hopfield, encoder, "hopfield" if name == "auto" else name, dynamics)
    return Method(name, settings, lambda problem, _: encoder(problem), solve)


def hopfield_methods(encoder: Encoder) -> list[Method]:
    """Return the methods that suit any `HopfieldNet`."""
    return [
        hopfield_method("auto", encoder, anneal, HopfieldAnnealing),
        hopfield_method("hopfield", encoder, anneal, HopfieldAnnealing),
        hopfield_method("hopfield-tank", encoder, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encoder, settle, HopfieldDiscrete),
    ]


def _unconstrained_methods(encoder: Encoder) -> list[Method]:
    bifurcation = hopfield_method("hopfield-bifurcation", encoder, bifurcate, Bifurcation)
    return [*hopfield_methods(encoder), bifurcation]


_for_tours = partial(Method, as_start=tours.as_start)
_by_position = partial(_for_tours, check=check_size)
_for_assignments = partial(Method, as_start=assignments.as_start, check=check_size)
_for_models = partial(
    Method, settings=HopfieldAnnealing, encode=lambda model, _: encode_any_model(model)
)

METHODS: dict[type[Problem], list[Method]] = {
    TSP: [
        _for_tours("auto", AutoTour, tours.encode_ring, tours.solve_auto),
        _for_tours(
            "ring", RingSettings, tours.encode_ring, tours.solve_ring, check=tours.check_points
        ),
        _for_tours("hopfield", HopfieldEdges, tours.encode_by_edge, tours.solve_by_edge),
        _by_position("hopfield-tank", PositionTank, encode_by_position, tours.solve_by_position),
        _by_position(
            "hopfield-discrete", PositionDiscrete, encode_by_position, tours.solve_by_position
        ),
    ],
    SparseTour: [
        _for_tours("auto", HopfieldEdges, sparse_tours.encode, sparse_tours.solve_auto),
        _for_tours("hopfield", HopfieldEdges, sparse_tours.encode, sparse_tours.solve_by_edge),
    ],
    QAP: [
        _for_assignments("auto", QapAnnealing, encode_by_position, assignments.solve_by_swaps),
        _for_assignments("hopfield", QapAnnealing, encode_by_position, assignments.solve_by_swaps),
        _for_assignments("hopfield-tank", PositionTank, encode_by_position, assignments.solve),
        _for_assignments(
            "hopfield-discrete", PositionDiscrete, encode_by_position, assignments.solve
        ),
    ],
    QUBO: _unconstrained_methods(encode_qubo),
    Ising: _unconstrained_methods(encode_ising),
    MaxCut: _unconstrained_methods(encode_maxcut),
    MultiFlop: hopfield_methods(encode_multiflop),
    ConstraintModel: [
        _for_models("auto", solve=models.solve_auto),
        _for_models("hopfield", solve=models.solve_by_net),
        hopfield_method("hopfield-tank", encode_model, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encode_model, settle, HopfieldDiscrete),
    ],
    Clique: [
        Method("auto", HopfieldExchange, graphs.encode_vertices, graphs.solve_set_auto),
        hopfield_method("hopfield", encode_set, graphs.find_set, HopfieldExchange),
        hopfield_method("hopfield-tank", encode_clique, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encode_clique, settle, HopfieldDiscrete),
    ],
    IndependentSet: [
        Method("auto", HopfieldExchange, graphs.encode_vertices, graphs.solve_set_auto),
        hopfield_method("hopfield", encode_set, graphs.find_set, HopfieldExchange),
        hopfield_method("hopfield-tank", encode_independent_set, relax, HopfieldTank),
        hopfield_method("hopfield-discrete", encode_independent_set, settle, HopfieldDiscrete),
    ],
    Coloring: [
        Method("auto", HopfieldExchange, graphs.encode_colours, graphs.colour_auto),
        Method("hopfield", HopfieldExchange, graphs.encode_colours, graphs.colour_by_net),
        Method(
            "hopfield-tank",
            HopfieldTank,
            graphs.encode_colours,
            partial(graphs.colour_in_rounds, "hopfield-tank", relax),
        ),
        Method(
            "hopfield-discrete",
            HopfieldDiscrete,
            graphs.encode_colours,
            partial(graphs.colour_in_rounds, "hopfield-discrete", settle),
        ),
    ],
    Routing: [
        Method("auto", routes.AutoRoutes, encode_rings, routes.solve_auto),
        Method("ring", FleetRingSettings, encode_rings, routes.solve_ring),
    ],
}


_ONLY_IF_TINY: list[type[Problem]] = [QAP, QUBO, Ising, MaxCut, Clique, IndependentSet, Coloring]
_tour_proofs = partial(Proofs, check=tour_proof.check_size, go_on=tour_proof.prove_tour)
# A problem of a kind that is not here has no proofs.
PROOFS_BY_KIND = {
    proofs.kind: proofs
    for proofs in (
        *(Proofs(kind) for kind in _ONLY_IF_TINY),
        _tour_proofs(TSP),
        _tour_proofs(SparseTour),
        Proofs(MultiFlop, any_is_best=True),
        Proofs(ConstraintModel, check=linear_form, go_on=prove_model, explain=name_conflict),
        Proofs(Routing, routes.has_tiny_proof, routes.solve_tiny),
    )
}


def find_proofs(problem: Problem, required: bool) -> Proofs | None:
    """Return what can be proven about a problem, if anything.

    Raises:
        NotApplicable: a full proof is `required`, and the problem has none.
    """
    proofs = PROOFS_BY_KIND.get(_row_of(problem))
    if required and proofs is None:
        raise NotApplicable(f"prove knows no proof for {type(problem).__name__}")
    if required and proofs is not None:
        proofs.require(problem)
    return proofs


def _row_of(problem: Problem) -> type[Problem]:
    return next((kind for kind in type(problem).__mro__ if kind in METHODS), type(problem))


def find_method(problem: Problem, wanted: object) -> tuple[Method, Any]:
    """Return the method that a name or a settings object stands for, and its settings.

    Raises:
        NotApplicable: the method or its settings are for other kinds of problem.
        InputError: there is no such method at all.
    """
    offered = METHODS.get(_row_of(problem), [])
    if method := _meant(wanted, offered):
        method.check(problem)
        return method, method.settings() if isinstance(wanted, str) else wanted

    kind, names = type(problem).__name__, ", ".join(method.name for method in offered)
    if isinstance(wanted, type) and any(wanted is method.settings for method in offered):
        raise InputError(f"method takes settings, not their class: write {wanted.__name__}()")
    elsewhere = _meant(wanted, [method for row in METHODS.values() for method in row])
    if elsewhere is None:
        raise InputError(f"no method {wanted!r} for {kind}; choose from {names}")
    if namesake := _meant(elsewhere.name, offered):
        raise NotApplicable(
            f"{type(wanted).__name__} is for other problems; for {kind}, the method "
            f"{namesake.name!r} takes {namesake.settings.__name__}"
        )
    raise NotApplicable(f"no method {elsewhere.name!r} for {kind}; choose from {names}")


def _meant(wanted: object, methods: list[Method]) -> Method | None:
    if isinstance(wanted, str):
        return next((method for method in methods if method.name == wanted), None)
    matches = [method for method in methods if type(wanted) is method.settings]
    # `auto` may share its settings with a named method, which then is the one meant.
    return min(matches, key=lambda method: method.name == "auto", default=None)
