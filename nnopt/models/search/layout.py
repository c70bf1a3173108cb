"""One replica of a `StepNet`, laid out in records for the kernels.

A move is one neuron's step up or down. A bit has one move, whose direction alternates; a neuron
with more levels has two, and a clamped one none. A move's effect on a group is what it would add to
the group's sum.

The energy is `scale * cost + penalties`, and a move's gain has the same two parts. The cost
includes a fixed charge for each miss. The penalties are each hard group's miss times its
multiplier, and each equality's sum times its tilt. Raising the scale lowers all of those at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.models.network.net import Levels, StepNet
from nnopt.networks.weights import Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import drift
from nnopt.runtime.rng import RandomState, random_state

Records = NDArray[Any]
# A set of small numbers: a row of its members, then a row of each number's place there, or -1.
# The last column holds the count.
Members = NDArray[np.int32]

_LONGEST_CHAIN = 8  # steps


def _record(**types: Any) -> np.dtype[Any]:
    return np.dtype(list(types.items()), align=True)


# Each pair `first_x`, `end_x` is a range in the array of that name.
_NEURON = _record(
    level="i8",
    low="i8",
    high="i8",
    best="i8",  # its level in the best state
    free_at="i8",  # the tick of the clock from which it may move again
    bias="f8",
    first_move="u4",
    end_move="u4",
    first_product="u4",
    end_product="u4",
)
_MOVE = _record(
    in_cost="f8",  # the fall in the cost that it would bring
    in_penalties="f8",
    in_biases="f8",  # the fall in the cost without the charges
    step="i8",  # what it adds to the level; 0 if the neuron is at that end
    neuron="u4",
    first_link="u4",
    end_link="u4",
)
_GROUP = _record(
    sum="f8",
    residue="f8",  # what the sum lacks, so that a huge term which comes and goes leaves no trace
    lower="f8",  # with the tolerance
    upper="f8",
    reach="f8",  # the largest effect of a single step so far
    charge="f8",  # in the cost, for a miss by 1
    multiplier="f8",  # in the penalties, for a miss by 1
    tilt="f8",  # of an equality: the fall in the penalties as its sum rises by 1
    unit="f8",  # the multiplier at which a miss by one typical member costs 1
    scratch="f8",  # 0 between calls
    first_effect="u4",
    end_effect="u4",
    hard="?",
    equality="?",
    squared="?",
)
_LINK = _record(weight="f8", group="u4", effect="u4")  # from a move or a product to a group
_EFFECT = _record(change="f8", move="u4")
_PRODUCT = _record(bias="f8", first_factor="u4", end_factor="u4", first_link="u4", end_link="u4")
_CHAIN_STEP = _record(move="i8", step="i8", free_at="i8")
_STATUS = _record(
    cost="f8",  # exact in a state that keeps every hard group
    scale="f8",
    rise="f8",  # of a broken group's multiplier, in its units
    least_rise="f8",  # over the scale
    urgency="f8",  # the share by which `rise` grows at each stable state
    best_cost="f8",
    fewest_broken="i8",
    work="i8",
    clock="i8",
    stalled="i8",  # stable states since the last move
    next_to_check="i8",
)


class Replica(NamedTuple):
    """A net with one state. They are few arrays, since every call of a helper copies them all."""

    neurons: Records
    moves: Records  # by neuron
    groups: Records
    links: Records  # by move, and then by product
    effects: Records  # by group
    products: Records  # by neuron, so a product is there once for each of its neurons
    factors: NDArray[np.uint32]  # by product: its neurons, each as often as its exponent says
    broken: Members  # the hard groups that are missed
    unstable: Members  # every move that gains, and some that no longer do
    changed: Members  # the neurons that have moved since the best state was saved
    chain: Records
    status: Records  # one record
    random: RandomState


def lay_out(
    net: StepNet,
    state: Levels,
    free: NDArray[np.bool_],
    duals: Floats,
    generator: np.random.Generator,
) -> Replica:
    """Return a replica in `state`, in which only the `free` neurons move. It has no gains yet.

    The `duals` of the hard groups leave the cost of every feasible state as it is, and price the
    misses of the others. An equality's dual goes into the biases; an inequality's is its charge.
    """
    given, size, hard = net.groups, net.size, net.price == np.inf
    equal = hard & (given.lower == given.upper)
    bias, terms = net.bias + net.by_term @ (duals * equal), net.terms(state)

    neurons = np.zeros(size, _NEURON)
    neurons["level"] = neurons["best"] = state
    neurons["low"], neurons["high"], neurons["bias"] = net.low, net.high, bias[:size]
    counts = free * np.minimum(net.high - net.low, 2)
    _set_ranges(neurons, "move", np.append(0, np.cumsum(counts)))
    moves = np.zeros(counts.sum(), _MOVE)
    moves["neuron"] = np.repeat(np.arange(size), counts)

    groups = np.zeros(len(given), _GROUP)
    groups["sum"], groups["residue"], _ = net.judge_groups(terms)
    groups["hard"], groups["squared"] = hard, net.squared
    tolerance = given.tolerance + drift(given.members, given.lower, given.upper, terms)
    groups["lower"], groups["upper"] = given.lower - tolerance, given.upper + tolerance
    groups["charge"] = np.where(hard, np.abs(duals) * ~equal, net.price)
    groups["equality"], groups["unit"] = equal, hard / net.typical_weights

    products, factors, links, effects = _connect(net, neurons, moves, groups, bias[size:])
    status = np.zeros(1, _STATUS)
    status["cost"] = duals[equal] @ given.lower[equal] - bias @ terms
    sets = _no_members(len(groups)), _no_members(len(moves)), _no_members(size)
    chain = np.zeros(_LONGEST_CHAIN, _CHAIN_STEP)
    wiring = neurons, moves, groups, links, effects, products, factors
    return Replica(*wiring, *sets, chain, status, random_state(generator))


def _connect(
    net: StepNet, neurons: Records, moves: Records, groups: Records, product_bias: Floats
) -> tuple[Records, NDArray[np.uint32], Records, Records]:
    """Return the products, factors, links and effects, and set the ranges that point into them."""
    by_product, products_of = net.by_term[net.size :], net.factors.T.tocsr()
    if by_product.nnz:
        # The imaginary part makes a link to each group that a neuron is in only through a product.
        by_move = (net.by_term[: net.size] + 1j * (products_of @ abs(by_product)))[moves["neuron"]]
    else:
        by_move = net.by_term[moves["neuron"]]
    links = np.zeros(by_move.nnz + by_product.nnz, _LINK)
    links["weight"] = np.append(by_move.data.real, by_product.data)
    links["group"] = np.append(by_move.indices, by_product.indices)
    _set_ranges(moves, "link", by_move.indptr)

    numbers = np.arange(by_move.nnz)
    by_group = sparse.csr_array((numbers, by_move.indices, by_move.indptr), by_move.shape).tocsc()
    effects = np.zeros(by_move.nnz, _EFFECT)
    effects["move"], links["effect"][by_group.data] = by_group.indices, numbers
    _set_ranges(groups, "effect", by_group.indptr)

    exponents = net.factors.data.astype(np.int64)
    products = np.zeros(len(product_bias), _PRODUCT)
    products["bias"] = product_bias
    _set_ranges(products, "factor", np.append(0, np.cumsum(exponents))[net.factors.indptr])
    _set_ranges(products, "link", by_move.nnz + by_product.indptr)
    _set_ranges(neurons, "product", products_of.indptr)
    factors = np.repeat(net.factors.indices, exponents).astype(np.uint32)
    return products[products_of.indices], factors, links, effects


def _set_ranges(records: Records, name: str, starts: NDArray[Any]) -> None:
    records[f"first_{name}"], records[f"end_{name}"] = starts[:-1], starts[1:]


def _no_members(size: int) -> Members:
    members = np.full((2, size + 1), -1, np.int32)
    members[0, -1] = 0
    return members
