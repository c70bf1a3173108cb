"""The local search's state, laid out in records for the kernels.

A move is one variable's step up or down. A bit has one move, whose direction alternates; a
variable with more values has two, and a fixed one none. A move's effect on a row is what it would
add to the row's sum. The search lowers

    score = cost_weight * cost + sum over the hard rows of (weight * miss - multiplier * sum)

and a move's gain has the same two parts. The cost includes a fixed price for each miss. Only an
equality has a multiplier. Raising `cost_weight` lowers all the rows' weights at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnopt.models.network.net import Levels, StepNet
from nnopt.runtime.arrays import Flags, Floats
from nnopt.runtime.deferred import sparse
from nnopt.runtime.feasibility import drift
from nnopt.runtime.rng import RandomState, random_state

Records = NDArray[Any]
# A set of small numbers: a row of its members, then a row of each number's place there, or -1.
# The last column holds the count.
IndexSet = NDArray[np.int32]

_LONGEST_CHAIN = 8  # steps


def _record(**types: Any) -> np.dtype[Any]:
    return np.dtype(list(types.items()), align=True)


# Each pair `first_x`, `end_x` is a range in the array of that name.
_VARIABLE = _record(
    value="i8",
    low="i8",
    high="i8",
    best="i8",  # its value in the best solution
    tabu_until="i8",  # the tick of the clock from which it may move again
    bias="f8",  # the fall in the cost as it rises by 1
    first_move="u4",
    end_move="u4",
    first_product="u4",
    end_product="u4",
)
_MOVE = _record(
    cost_gain="f8",  # the fall in the cost that it would bring
    penalty_gain="f8",
    objective_gain="f8",  # the fall in the cost without the prices
    step="i8",  # what it adds to the value; 0 if the variable is at that end
    variable="u4",
    first_link="u4",
    end_link="u4",
)
_ROW = _record(
    sum="f8",
    residue="f8",  # what the sum lacks, so that a huge term which comes and goes leaves no trace
    lower="f8",  # with the tolerance
    upper="f8",
    reach="f8",  # the largest effect of a single step so far
    price="f8",  # in the cost, for a miss by 1
    weight="f8",  # in the penalties, for a miss by 1
    multiplier="f8",  # of an equality: the fall in the penalties as its sum rises by 1
    unit="f8",  # the weight at which a miss by one typical member costs 1
    scratch="f8",  # 0 between calls
    first_effect="u4",
    end_effect="u4",
    hard="?",
    equality="?",
    squared="?",
)
_LINK = _record(coefficient="f8", row="u4", effect="u4")  # from a move or a product to a row
_EFFECT = _record(change="f8", move="u4")
_PRODUCT = _record(bias="f8", first_factor="u4", end_factor="u4", first_link="u4", end_link="u4")
_CHAIN_STEP = _record(move="i8", step="i8", tabu_until="i8")
_STATUS = _record(
    cost="f8",  # exact in a solution that keeps every hard row
    cost_weight="f8",
    increment="f8",  # of a broken row's weight, in that row's `unit`
    least_increment="f8",  # as a multiple of `cost_weight`
    growth="f8",  # the share by which `increment` grows at each local minimum
    best_cost="f8",
    fewest_broken="i8",
    work="i8",
    clock="i8",
    stalled="i8",  # local minima since the last move
    next_to_check="i8",
)


class SearchState(NamedTuple):
    """A model and its current solution, in few arrays, since each call of a helper copies all."""

    variables: Records
    moves: Records  # by variable
    rows: Records
    links: Records  # by move, and then by product
    effects: Records  # by row
    products: Records  # by variable, so a product is there once for each of its variables
    factors: NDArray[np.uint32]  # by product: its variables, each as often as its exponent says
    broken: IndexSet  # the hard rows that are missed
    improving: IndexSet  # every move that gains, and some that no longer do
    changed: IndexSet  # the variables that have moved since the best solution was saved
    chain: Records
    status: Records  # one record
    random: RandomState


def lay_out(
    net: StepNet, solution: Levels, free: Flags, duals: Floats, generator: np.random.Generator
) -> SearchState:
    """Return a state in `solution`, in which only the `free` variables move. It has no gains yet.

    The `duals` of the hard rows leave the cost of every feasible solution as it is, and price the
    misses of the others. An equality's dual goes into the costs; an inequality's is its price.
    """
    given, size, hard = net.groups, net.size, net.price == np.inf
    equal = hard & (given.lower == given.upper)
    bias, terms = net.bias + net.by_term @ (duals * equal), net.terms(solution)

    variables = np.zeros(size, _VARIABLE)
    variables["value"] = variables["best"] = solution
    variables["low"], variables["high"], variables["bias"] = net.low, net.high, bias[:size]
    counts = free * np.minimum(net.high - net.low, 2)
    _set_ranges(variables, "move", np.append(0, np.cumsum(counts)))
    moves = np.zeros(counts.sum(), _MOVE)
    moves["variable"] = np.repeat(np.arange(size), counts)

    rows = np.zeros(len(given), _ROW)
    rows["sum"], rows["residue"], _ = net.judge_groups(terms)
    rows["hard"], rows["squared"] = hard, net.squared
    tolerance = given.tolerance + drift(given.members, given.lower, given.upper, terms)
    rows["lower"], rows["upper"] = given.lower - tolerance, given.upper + tolerance
    rows["price"] = np.where(hard, np.abs(duals) * ~equal, net.price)
    rows["equality"], rows["unit"] = equal, hard / net.typical_weights

    products, factors, links, effects = _connect(net, variables, moves, rows, bias[size:])
    status = np.zeros(1, _STATUS)
    status["cost"] = duals[equal] @ given.lower[equal] - bias @ terms
    sets = _empty_set(len(rows)), _empty_set(len(moves)), _empty_set(size)
    chain = np.zeros(_LONGEST_CHAIN, _CHAIN_STEP)
    records = variables, moves, rows, links, effects, products, factors
    return SearchState(*records, *sets, chain, status, random_state(generator))


def _connect(
    net: StepNet, variables: Records, moves: Records, rows: Records, product_bias: Floats
) -> tuple[Records, NDArray[np.uint32], Records, Records]:
    """Return the products, factors, links and effects, and set the ranges that point into them."""
    by_product, products_of = net.by_term[net.size :], net.factors.T.tocsr()
    by_variable = net.by_term[: net.size]
    if by_product.nnz:
        # A variable that is in a row only through a product needs a link too, with coefficient 0.
        own, reached = by_variable.tocoo(), (products_of @ abs(by_product)).tocoo()
        places = np.hstack([own.coords, reached.coords])
        entries = np.append(own.data, np.zeros(reached.nnz)), places
        by_variable = sparse.csr_array(entries, own.shape)
    by_move = by_variable[moves["variable"]]
    links = np.zeros(by_move.nnz + by_product.nnz, _LINK)
    links["coefficient"] = np.append(by_move.data, by_product.data)
    links["row"] = np.append(by_move.indices, by_product.indices)
    _set_ranges(moves, "link", by_move.indptr)

    numbers = np.arange(by_move.nnz)
    by_row = sparse.csr_array((numbers, by_move.indices, by_move.indptr), by_move.shape).tocsc()
    effects = np.zeros(by_move.nnz, _EFFECT)
    effects["move"], links["effect"][by_row.data] = by_row.indices, numbers
    _set_ranges(rows, "effect", by_row.indptr)

    exponents = net.factors.data.astype(np.int64)
    products = np.zeros(len(product_bias), _PRODUCT)
    products["bias"] = product_bias
    _set_ranges(products, "factor", np.append(0, np.cumsum(exponents))[net.factors.indptr])
    _set_ranges(products, "link", by_move.nnz + by_product.indptr)
    _set_ranges(variables, "product", products_of.indptr)
    factors = np.repeat(net.factors.indices, exponents).astype(np.uint32)
    return products[products_of.indices], factors, links, effects


def _set_ranges(records: Records, name: str, starts: NDArray[Any]) -> None:
    records[f"first_{name}"], records[f"end_{name}"] = starts[:-1], starts[1:]


def _empty_set(size: int) -> IndexSet:
    members = np.full((2, size + 1), -1, np.int32)
    members[0, -1] = 0
    return members
