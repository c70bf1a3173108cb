"""What the work on tours costs, in the units of `runtime/costs.py`."""

from nnopt.runtime.costs import ARRAY_STEP

SMALL_CHECKING = 150_000  # Evaluating a small tour's result and handing it over.


def distance(axes: int, on_sphere: bool = False) -> float:
    """Computing one distance between points, beyond what a matrix or the plane takes."""
    return 60 if on_sphere else 1.0 * axes * (axes > 2)


def polish_slowdown(axes: int) -> float:
    """How many times as long the polish takes among points with this many axes."""
    return max(distance(axes) / 10, 1.0)


# Candidate edges.
SURVEY = 16_000  # A node: the least budget in which 1-trees repay their cost.
LONG_POLISH = 5e8  # The least budget in which a sixth and a seventh candidate pay.
ALPHA_PAIR = 60  # A pair of nodes: the least budget in which a small tour's matrix pays.
PRIM_PAIR = 0.7  # A pair of nodes, in one step of the ascent on that matrix.
ASCENT_STEP = 130  # A node, in one step of Held and Karp's ascent.

# The edge net.
EDGE_ENCODING = 300  # A neuron, to encode and to repair.
SPARE_EDGES = 4_000  # A node: the least budget in which edges between clusters repay their cost.
EDGE_SWEEP = 3  # A neuron, in one sweep. Most are asleep.
EDGE_REVIEW = 40  # A neuron, to wake those that are called for and to search for cuts.
PATH_STEP = 200  # One step of the path search, with the choice of it.
CLUSTERED_EDGE_NET = 60_000  # A city: the least budget in which the net pays among far clusters.


def edge_net(cities: int) -> float:
    """The least budget in which the net gives `auto` a better start. Each city costs more in a
    small net, whose set-up is slow, and in a huge one, which misses the cache."""
    return min(max(15_000 * cities, 2.4e7), 2.5e7 + (8_000 + cities / 100) * cities)


# The tour polish.
NEAREST_PAIR = 2  # A pair of cities, in the nearest neighbour tour.
DESCENT_STEP = 400  # A city, for each 3-opt step that a move may take.
SHORT_RUN = 7.5e7  # With more, even a small tour gains by the edge scorer and crossover.
SHORT_POLISH = 1.5e8  # The same without a time limit, where a small tour's episodes end early.
FOUNDING = 4_000  # A city, to make one member of a population.
PAIRING = 40  # A city, to cross two tours.
JOINING = 30  # A city of a child's subtour, to find where it best joins the rest.
DESCENT = 3_000  # A city, to take a scrambled tour to a local optimum.
KICK = 100_000  # One kick, with the moves that mend it.


def candidates_slowdown(count: int) -> float:
    """How many times as long the polish takes with more than 7 candidate edges for each city."""
    return max((count + 8) / 15, 1.0)


def kicks(count: int, cities: int) -> float:
    """Some kicks, which cost less on a small tour."""
    return count * KICK * min(cities / 500, 1)


def cover_move(cities: int) -> float:
    """One move between cycle covers, which may have to count the cycles."""
    return 100 + 3 * cities


FACTOR_STEP = 100  # One step of a walk among 2-factors.
FIRST_WALKS = 20_000  # A node, in the first round of those walks.


def usual_walks(nodes: int) -> float:
    """The most that the search for a Hamiltonian cycle does without a time limit."""
    return min(2e4 * nodes**2, 1e9 + 3e5 * nodes)


def large_population(cities: int) -> float:
    """The least budget in which a population converges that is too large to need a good start."""
    return cities * max(60 * cities, 200_000)


def first_descent(cities: int) -> float:
    """A ring, candidates and the descent to a first local optimum, with a margin."""
    return 2e6 + 20_000 * cities


def small_polish(cities: int) -> float:
    """The most that a small tour's polish does without a time limit. It usually ends sooner."""
    return 1.5e3 * cities**2 + 5e4 * cities


def usual_polish(cities: int) -> float:
    """The whole polish in a run without a time limit."""
    thousands = cities / 1000
    return 8e8 * thousands ** (1.3 if thousands < 1 else 0.7) + 1e7


# The proof of a tour.
FACTORISING = 10  # Pivots that take as long as new factors.


def first_tour(nodes: int, effort: float) -> float:
    """The search for the tour that a proof begins with, under a time limit."""
    return effort * min(small_polish(nodes), usual_polish(nodes)) + first_descent(nodes)


def root_relaxation(nodes: int) -> float:
    """The least budget in which the relaxation overtakes the 1-trees' bound."""
    return 300 * nodes**2 + 5e4 * nodes


def usual_root(nodes: int) -> float:
    """The most that a relaxation does for a bound alone, without a time limit."""
    return 2e8 + 3e6 * nodes


def pivot(rows: int, variables: int, steps: int) -> float:
    """One pivot of the dual simplex method, whose factors have so many steps."""
    return 30 * rows + 4 * variables + 8 * steps


def relaxation(members: int, variables: int) -> float:
    """Building a relaxation whose cuts have so many members."""
    return 30 * members + 100 * variables + 8 * ARRAY_STEP


def separation(nodes: int, combs: int) -> float:
    """One round of the search for cuts."""
    return (nodes + combs) * (10_000 + 10 * nodes) + 20 * ARRAY_STEP


def pricing(edges: int, nodes: int, axes: int) -> float:
    """Pricing the edges outside a relaxation."""
    return edges * (8 + distance(axes)) + nodes * (nodes / 8 + 2000) + 8 * ARRAY_STEP
