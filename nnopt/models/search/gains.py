"""Making moves in a `Replica`, while the gain of every move is kept up to date."""

from typing import Any

from nnopt.models.search.layout import Members, Replica
from nnopt.runtime.feasibility import add_exactly
from nnopt.runtime.integers import signed
from nnopt.runtime.jit import helper, inline

Record = Any


@inline
def count(members: Members) -> int:
    return signed(members[0, -1])


@inline
def include(members: Members, number: int) -> None:
    if members[1, number] < 0:
        members[1, number], members[0, count(members)] = count(members), number
        members[0, -1] += 1


@inline
def exclude(members: Members, number: int) -> None:
    place = members[1, number]
    if place >= 0:
        members[0, -1] -= 1
        last = members[0, count(members)]
        members[0, place], members[1, last] = last, place
        members[1, number] = -1


@inline
def miss(group: Record, total: float) -> float:
    """Return how far a sum is outside a group's limits, squared if the group is charged so."""
    distance = max(max(group.lower - total, total - group.upper), 0.0)
    return distance * distance if group.squared else distance


@inline
def gain(replica: Replica, move: Record) -> float:
    """Return the fall in energy that a move would bring."""
    return replica.status[0].scale * move.in_cost + move.in_penalties


@inline
def _step_products(replica: Replica, number: int, step: int) -> float:
    """Put what a neuron's step does through products in the groups' `scratch`.

    Return its gain by the products' biases.
    """
    neuron, in_biases = replica.neurons[number], 0.0
    for product in replica.products[neuron.first_product : neuron.end_product]:
        before = after = 1.0
        for factor in replica.factors[product.first_factor : product.end_factor]:
            level = replica.neurons[factor].level
            before *= level
            after *= level + step * (factor == number)
        in_biases += product.bias * (after - before)
        for link in replica.links[product.first_link : product.end_link]:
            replica.groups[link.group].scratch += link.weight * (after - before)
        replica.status[0].work += 8
    return in_biases


@helper
def aim(replica: Replica, number: int, step: int) -> None:
    """Give a move this step, and compute its effects and its gains afresh."""
    move = replica.moves[number]
    move.step = step
    move.in_biases = replica.neurons[move.neuron].bias * step
    move.in_biases += _step_products(replica, move.neuron, step)
    in_cost, in_penalties = move.in_biases, 0.0
    for place in range(move.first_link, move.end_link):
        link = replica.links[place]
        group = replica.groups[link.group]
        change = link.weight * step + group.scratch
        replica.effects[link.effect].change, group.scratch = change, 0.0
        if abs(step) == 1:
            group.reach = max(group.reach, abs(change))
        relief = miss(group, group.sum) - miss(group, group.sum + change)
        in_cost += group.charge * relief
        in_penalties += group.multiplier * relief + group.tilt * change
    move.in_cost, move.in_penalties = in_cost, in_penalties
    replica.status[0].work += 20 + 4 * signed(move.end_link - move.first_link)


@inline
def aim_single_steps(replica: Replica, neuron: Record) -> None:
    """Let a neuron's moves be single steps from its level: the first up, and the last down."""
    first, last = signed(neuron.first_move), signed(neuron.end_move) - 1
    for number in range(first, last + 1):
        up = number == first and neuron.level < neuron.high
        down = number == last and neuron.level > neuron.low
        aim(replica, number, 1 * up - 1 * down)
        if gain(replica, replica.moves[number]) > 0:
            include(replica.unstable, number)


@inline
def _shift_sum(replica: Replica, number: int, change: float) -> None:
    """Add to a group's sum, and update the gains of its moves if the sum is near a limit."""
    group, status = replica.groups[number], replica.status[0]
    before = group.sum
    after, group.residue = add_exactly(before, group.residue, change)
    group.sum = after
    least, most = min(before, after), max(before, after)
    if min(least - group.lower, group.upper - most) >= group.reach:
        return
    charge, multiplier, scale = group.charge, group.multiplier, status.scale
    rise = miss(group, after) - miss(group, before)
    status.cost += charge * rise
    if group.hard and miss(group, after) > 0:
        include(replica.broken, number)
    else:
        exclude(replica.broken, number)
    if max(group.lower - most, least - group.upper) >= group.reach and not group.squared:
        return
    # Neighbouring moves often have the same effect, and then share the sums below.
    known, relief = 0.0, 0.0
    for place in range(group.first_effect, group.end_effect):
        effect = replica.effects[place]
        if effect.change != known:
            known = effect.change
            relief = rise - miss(group, after + known) + miss(group, before + known)
        if relief != 0:
            move = replica.moves[effect.move]
            move.in_cost += charge * relief
            move.in_penalties += multiplier * relief
            if scale * move.in_cost + move.in_penalties > 0:
                include(replica.unstable, effect.move)
    status.work += 20 + 3 * signed(group.end_effect - group.first_effect)


@helper
def make(replica: Replica, number: int) -> None:
    """Make a move as it is aimed. Save the state if it is the best so far."""
    move = replica.moves[number]
    neuron = replica.neurons[move.neuron]
    replica.status[0].cost -= move.in_biases
    neuron.level += move.step
    for place in range(move.first_link, move.end_link):
        link = replica.links[place]
        change = replica.effects[link.effect].change
        if change != 0:
            _shift_sum(replica, link.group, change)
    aim_single_steps(replica, neuron)
    for product in replica.products[neuron.first_product : neuron.end_product]:
        for factor in replica.factors[product.first_factor : product.end_factor]:
            if factor != move.neuron:
                aim_single_steps(replica, replica.neurons[factor])
    include(replica.changed, move.neuron)
    save_if_best(replica)


@inline
def save_if_best(replica: Replica) -> None:
    """States rank by the number of hard groups that they miss, and feasible ones by cost."""
    status, broken, changed = replica.status[0], count(replica.broken), replica.changed
    if broken < status.fewest_broken or (broken == 0 and status.cost < status.best_cost):
        status.fewest_broken = broken
        if broken == 0:
            status.best_cost = status.cost
        for place in range(count(changed)):
            neuron = replica.neurons[changed[0, place]]
            neuron.best, changed[1, changed[0, place]] = neuron.level, -1
        changed[0, -1] = 0


@inline
def raise_multiplier(replica: Replica, group: Record, rise: float, tilt: float) -> None:
    """Add to a group's multiplier and its tilt, and update the gains of its moves."""
    missed, status = miss(group, group.sum), replica.status[0]
    group.multiplier += rise
    group.tilt += tilt
    for place in range(group.first_effect, group.end_effect):
        effect = replica.effects[place]
        move = replica.moves[effect.move]
        relief = missed - miss(group, group.sum + effect.change)
        move.in_penalties += rise * relief + tilt * effect.change
        if gain(replica, move) > 0:
            include(replica.unstable, effect.move)
    status.work += 20 + 3 * signed(group.end_effect - group.first_effect)
