"""What each kind of work costs, in work units.

A unit is about one indexed addition in a kernel. Only the ratios between these figures matter:
`Budget` converts a time limit into units by the speed that it measures in the run. They are rough.
They choose among plans and size the first pieces of work; the clock corrects them after that.
"""

PROBE_STEP = 2.5  # One step of the probe in `clock.py`, which ties the unit to a processor.
ARRAY_STEP = 30_000  # What Python and NumPy add to a step of array operations, whatever its size.
CHECKING = 1_000_000  # Evaluating a small result and handing it over.
SMALL_CHECKING = 150_000  # The same for a small tour.


def distance(axes: int, on_sphere: bool = False) -> float:
    """Computing one distance between points, beyond what a matrix or the plane takes."""
    return 60 if on_sphere else 1.0 * axes * (axes > 2)


def polish_slowdown(axes: int) -> float:
    """How many times as long the polish takes among points with this many axes."""
    return max(distance(axes) / 10, 1.0)


# The ring.
RING_SHOWING = 300  # Showing one city.
RING_GROWING = 4_000  # A city, to find its neighbours at a new size.
RING_TUNING = 50_000_000  # The least budget in which a tuned schedule repays its choice.
LONG_RING = 25_000  # A city: the least budget in which a long anneal beats a short one.


def ring_showing(axes: int) -> float:
    """Showing one city to a ring by its own rule."""
    return RING_SHOWING + 25 * max(axes - 3, 0)


def hot_showing(axes: int) -> float:
    """Showing one city to a `HotRing`, which takes the axes in pairs."""
    return 30 + 30 * ((axes + 1) // 2)


def fleet_epoch(stops: int) -> float:
    """Showing each stop once to the rings of a fleet."""
    return 1200 * stops + 2 * ARRAY_STEP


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
EDGE_FLIP = 200  # One flip of a two-state neuron, with the choice of it.
CLUSTERED_EDGE_NET = 60_000  # A city: the least budget in which the net pays among far clusters.
UNAIDED_EDGE_NET = 40_000  # The least in which it also ranks edges better than the scorer does.


def edge_net(cities: int) -> float:
    """The least budget in which the net gives `auto` a better start. Each city costs more in a
    small net, whose set-up is slow, and in a huge one, which misses the cache."""
    return min(max(15_000 * cities, 2.4e7), 2.5e7 + (8_000 + cities / 100) * cities)


# The tour polish.
NEAREST_PAIR = 2  # A pair of cities, in the nearest neighbour tour.
DESCENT_STEP = 400  # A city, for each 3-opt step that a move may take.
SHORT_RUN = 1.5e8  # With more, even a small tour gains by the edge scorer and crossover.
SHORT_RUN_ON_MAP = 7.5e7  # The same for some hundreds of points.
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


# The route search.
SEGMENT_EXCHANGE = 100  # One try at exchanging two segments of a route.


def route_iteration(timed: bool, paired: bool) -> float:
    """One ruin and recreate. It takes longer with windows, and with stops that go in as pairs."""
    return 10_000 if paired else 6_000 if timed else 4_000


def route_timing(stops: int) -> float:
    """Timing or checking one route from end to end."""
    return 8 * stops


def group_insertion(members: int, route: int) -> float:
    """Inserting a group of linked stops, one by one, into a route that has this many."""
    return members * route_timing(route + members)


def windowed_neighbours(stops: int) -> float:
    """Choosing each stop's neighbours, by their windows, from a longer list of near stops."""
    return 20_000 * stops


def recombination(stops: int) -> float:
    """The least budget in which a search has work to spare for recombining its routes."""
    return max(5e8, 1e5 * stops**2)


def route_checking(stops: int) -> float:
    """Reading a plan from the search, evaluating it and handing it over."""
    return CHECKING + 1_000 * stops


def usual_routes(stops: int) -> float:
    """The whole search in a run without a time limit."""
    return 6e7 * (stops / 50) ** 1.5 + 5e6 if stops < 500 else 2e9 * (stops / 500) ** 0.7


# Hopfield nets.
USUAL_HOPFIELD = 2e9  # The most that the dynamics do in a run without a time limit.
WORTH_A_THREAD = 4e7  # With less to do, threads would only queue for the interpreter.
WORTH_A_PIECE = 150_000  # With less at one temperature, the Python around it costs too much.
UNFOLDING = 200  # A weight, to recover the constraints that were multiplied out into a net.
SWAP_PROPOSAL = 4  # Judging one trade of places in a position net.


def vector_sweep(neurons: int, weights: int, cached: bool) -> float:
    """One sweep of replicas in the lanes of a vector, whose states may fit the cache or not."""
    return weights * (0.6 if cached else 3) + 2.5 * neurons + 10


def serial_sweep(neurons: int, weights: float, dense: bool) -> float:
    """One sweep of one replica, in which the flips add `weights` weights to fields."""
    return 5 * neurons + weights * (0.04 if dense else 1.5)


def exchange_sweep(neurons: int, weights: int, memberships: int) -> float:
    """One sweep of replicas that also exchange neurons within groups."""
    return 50 * neurons + weights / 4 + 15 * memberships


def tank_step(neurons: int, weights: int, memberships: int) -> float:
    """One step of Hopfield and Tank's equation."""
    return 30 * neurons + weights + 50 * memberships + 2 * ARRAY_STEP


def bifurcation_step(neurons: int, weights: int, dense: bool, replicas: int) -> float:
    """One step of simulated bifurcation."""
    return replicas * (weights * (0.05 if dense else 0.4) + 5 * neurons) + ARRAY_STEP


def softassign_step(items: int, products: int) -> float:
    """One step of a position net whose field takes `products` products of full matrices. A tour's
    takes none, since its activations soon become sparse."""
    return 4 * items**2 + (0.1 * products or 0.01) * items**3 + ARRAY_STEP


# Constraint models. The stepping kernels count their own work.
HIGHS_ENTRY = 12_000  # A non-zero: the least budget in which HiGHS gets through its first node.
STEP_LINK = 60  # A weight of a group, to lay it out for a replica that takes steps.
HALF_STATE = 100  # A state of half the variables, to list and to sort.
HIGHS_TURN = 60_000_000  # The least budget in which it solves more than trifles.


def usual_model(entries: int) -> float:
    """The whole search on a model of this many non-zeros, without a time limit."""
    return min(4e8 + 1e5 * entries, 2e9) + 2000 * entries


def net_pass(neurons: int, entries: int) -> float:
    """Judging a state, or computing all fields, by array operations."""
    return 10 * ARRAY_STEP + 20 * neurons + 4 * entries


def circuit_step(neurons: int, groups: int, entries: int) -> float:
    """One step of the circuit for linear programs."""
    return 2 * neurons + 2 * groups + entries


def linear_form(rows: int, entries: int) -> float:
    """Writing a model as a linear program, and bounding it by duals."""
    return 200 * rows + 40 * entries


def neighbourhood(entries: int) -> float:
    """Choosing the variables of a sub-problem, in a model of this many non-zeros."""
    return 1e6 + 100 * entries


def highs_set_up(entries: int, kept: int) -> float:
    """Cutting a program down to `kept` of its non-zeros, and HiGHS's presolve of those."""
    return 2e6 + 10 * entries + 2000 * kept


def highs_step(entries: int, branching: bool) -> float:
    """What HiGHS does between two callbacks: a node, or at the root a round of cuts."""
    return 2e5 + 400 * entries if branching else 1e6 + 4000 * entries


# Search on graphs. Its kernels count their own work.
ANNEALING_PER_VERTEX = 15_000  # With less, continuous neurons find larger independent sets.
COLOUR_NET = 1_000_000  # To build a colour net and its tables of noise, whatever its size.
COLOUR_NEURON = 10  # To encode one neuron of a colour net, and to set up its field.


def usual_clique(vertices: int, entries: int) -> float:
    """A search for a clique without a time limit, in a graph that stores `entries` entries.

    Below 200 vertices, the work after which no larger clique turns up falls steeply.
    """
    per_entry = 1e4 * min(vertices / 200, 1) ** 3
    return min(max(per_entry * entries, 1e6), 1e9) + 100 * entries


def usual_colouring(vertices: int, entries: int) -> float:
    """The same for a colouring, for which that holds below 70 vertices."""
    per_entry = 5e4 * min(vertices / 70, 1) ** 3
    return min(max(per_entry * entries, 1e6), 2e9) + 300 * entries


# Tuning.
USUAL_TRAINING = 2e10  # All the trial runs of one part.
PLANNED_SPEED = 1e9  # A second of a time limit, only to choose how many such runs to make.
USUAL_JUDGING = 1.5e10  # All the runs that judge it.


def auto_tour(nodes: int, effort: float) -> float:
    """One run of `auto` on a tour, with its ring and candidates."""
    return 100_000 * nodes + effort * usual_polish(nodes)


def auto_routes(stops: int, effort: float) -> float:
    """One run of `auto` on a fleet, with its rings."""
    return 100_000 * stops + effort * usual_routes(stops)


def position_trial(cities: int) -> float:
    """One anneal of a tour by position."""
    return 1.5e7 + 4000 * cities**2


def ring_trial(cities: int) -> float:
    """One run of the ring."""
    return 1.5e7 + 70_000 * cities
