"""Making moves in a `SearchState`, while the gain of every move is kept up to date."""

from typing import Any

from nnopt.models.search.state import IndexSet, SearchState
from nnopt.runtime.arrays import signed
from nnopt.runtime.feasibility import add_exactly
from nnopt.runtime.jit import helper, inline

Record = Any


@inline
def count(members: IndexSet) -> int:
    return signed(members[0, -1])


@inline
def include(members: IndexSet, number: int) -> None:
    if members[1, number] < 0:
        members[1, number], members[0, count(members)] = count(members), number
        members[0, -1] += 1


@inline
def exclude(members: IndexSet, number: int) -> None:
    place = members[1, number]
    if place >= 0:
        members[0, -1] -= 1
        last = members[0, count(members)]
        members[0, place], members[1, last] = last, place
        members[1, number] = -1


@inline
def miss(row: Record, total: float) -> float:
    """Return how far a sum is outside a row's limits, squared if its price is for the square."""
    distance = max(max(row.lower - total, total - row.upper), 0.0)
    return distance * distance if row.squared else distance


@inline
def gain(state: SearchState, move: Record) -> float:
    """Return the fall in the score that a move would bring."""
    return state.status[0].cost_weight * move.cost_gain + move.penalty_gain


@inline
def _step_products(state: SearchState, number: int, step: int) -> float:
    """Put what a variable's step does through products in the rows' `scratch`.

    Return its gain by the products' biases.
    """
    variable, objective_gain = state.variables[number], 0.0
    for product in state.products[variable.first_product : variable.end_product]:
        before = after = 1.0
        for factor in state.factors[product.first_factor : product.end_factor]:
            value = state.variables[factor].value
            before *= value
            after *= value + step * (factor == number)
        objective_gain += product.bias * (after - before)
        for link in state.links[product.first_link : product.end_link]:
            state.rows[link.row].scratch += link.coefficient * (after - before)
        state.status[0].work += 8
    return objective_gain


@helper
def set_step(state: SearchState, number: int, step: int) -> None:
    """Give a move this step, and compute its effects and its gains afresh."""
    move = state.moves[number]
    move.step = step
    move.objective_gain = state.variables[move.variable].bias * step
    move.objective_gain += _step_products(state, move.variable, step)
    cost_gain, penalty_gain = move.objective_gain, 0.0
    for place in range(move.first_link, move.end_link):
        link = state.links[place]
        row = state.rows[link.row]
        change = link.coefficient * step + row.scratch
        state.effects[link.effect].change, row.scratch = change, 0.0
        if abs(step) == 1:
            row.reach = max(row.reach, abs(change))
        relief = miss(row, row.sum) - miss(row, row.sum + change)
        cost_gain += row.price * relief
        penalty_gain += row.weight * relief + row.multiplier * change
    move.cost_gain, move.penalty_gain = cost_gain, penalty_gain
    state.status[0].work += 20 + 4 * signed(move.end_link - move.first_link)


@inline
def reset_moves(state: SearchState, variable: Record) -> None:
    """Let a variable's moves be single steps from its value: the first up, and the last down."""
    first, last = signed(variable.first_move), signed(variable.end_move) - 1
    for number in range(first, last + 1):
        up = number == first and variable.value < variable.high
        down = number == last and variable.value > variable.low
        set_step(state, number, 1 * up - 1 * down)
        if gain(state, state.moves[number]) > 0:
            include(state.improving, number)


@inline
def _shift_sum(state: SearchState, number: int, change: float) -> None:
    """Add to a row's sum, and update the gains of its moves if the sum is near a limit."""
    row, status = state.rows[number], state.status[0]
    before = row.sum
    after, row.residue = add_exactly(before, row.residue, change)
    row.sum = after
    least, most = min(before, after), max(before, after)
    if min(least - row.lower, row.upper - most) >= row.reach:
        return  # No single step could break the row.
    price, weight, cost_weight = row.price, row.weight, status.cost_weight
    rise = miss(row, after) - miss(row, before)
    status.cost += price * rise
    if row.hard and miss(row, after) > 0:
        include(state.broken, number)
    else:
        exclude(state.broken, number)
    if max(row.lower - most, least - row.upper) >= row.reach and not row.squared:
        return  # No single step could repair it, so each changes the miss by as much as before.
    # Neighbouring moves often have the same effect, and then share one `relief`.
    known, relief = 0.0, 0.0
    for place in range(row.first_effect, row.end_effect):
        effect = state.effects[place]
        if effect.change != known:
            known = effect.change
            relief = rise - miss(row, after + known) + miss(row, before + known)
        if relief != 0:
            move = state.moves[effect.move]
            move.cost_gain += price * relief
            move.penalty_gain += weight * relief
            if cost_weight * move.cost_gain + move.penalty_gain > 0:
                include(state.improving, effect.move)
    status.work += 20 + 3 * signed(row.end_effect - row.first_effect)


@helper
def make_move(state: SearchState, number: int) -> None:
    """Make a move by its current step. Save the solution if it is the best so far."""
    move = state.moves[number]
    variable = state.variables[move.variable]
    state.status[0].cost -= move.objective_gain
    variable.value += move.step
    for place in range(move.first_link, move.end_link):
        link = state.links[place]
        change = state.effects[link.effect].change
        if change != 0:
            _shift_sum(state, link.row, change)
    reset_moves(state, variable)
    for product in state.products[variable.first_product : variable.end_product]:
        for factor in state.factors[product.first_factor : product.end_factor]:
            if factor != move.variable:
                reset_moves(state, state.variables[factor])
    include(state.changed, move.variable)
    save_if_best(state)


@inline
def save_if_best(state: SearchState) -> None:
    """Solutions rank by the number of hard rows that they miss, and feasible ones by cost."""
    status, broken, changed = state.status[0], count(state.broken), state.changed
    if broken < status.fewest_broken or (broken == 0 and status.cost < status.best_cost):
        status.fewest_broken = broken
        if broken == 0:
            status.best_cost = status.cost
        for place in range(count(changed)):
            variable = state.variables[changed[0, place]]
            variable.best, changed[1, changed[0, place]] = variable.value, -1
        changed[0, -1] = 0


@inline
def raise_weight(state: SearchState, row: Record, weight: float, multiplier: float) -> None:
    """Add to a row's weight and its multiplier, and update the gains of its moves."""
    missed, status = miss(row, row.sum), state.status[0]
    row.weight += weight
    row.multiplier += multiplier
    for place in range(row.first_effect, row.end_effect):
        effect = state.effects[place]
        move = state.moves[effect.move]
        relief = missed - miss(row, row.sum + effect.change)
        move.penalty_gain += weight * relief + multiplier * effect.change
        if gain(state, move) > 0:
            include(state.improving, effect.move)
    status.work += 20 + 3 * signed(row.end_effect - row.first_effect)
