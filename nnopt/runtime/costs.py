"""What each kind of work costs, in work units.

A unit is about one indexed addition in a kernel. Only the ratios between these figures matter:
`Budget` converts a time limit into units by the speed that it measures in the run. They are rough.
They choose among plans and size the first pieces of work; the clock corrects them after that.
"""

PROBE_STEP = 2.5  # One step of the probe in `clock.py`, which ties the unit to a processor.
ARRAY_STEP = 30_000  # What Python and NumPy add to a step of array operations, whatever its size.
CHECKING = 1_000_000  # Evaluating a small result and handing it over.

# The ring.
RING_SHOWING = 300  # Showing one city.
RING_GROWING = 4_000  # A city, to find its neighbours at a new size.
LONG_RING = 25_000  # A city: the least budget in which a long anneal beats a short one.


def ring_showing(axes: int) -> float:
    """Showing one city to a ring by its own rule."""
    return RING_SHOWING + 25 * max(axes - 3, 0)


def hot_showing(axes: int) -> float:
    """Showing one city to a `HotRing`, which takes the axes in pairs."""
    return 30 + 30 * ((axes + 1) // 2)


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


# HiGHS.
def highs_set_up(entries: int, kept: int) -> float:
    """Cutting a program down to `kept` of its non-zeros, and HiGHS's presolve of those."""
    return 2e6 + 10 * entries + 2000 * kept


def highs_step(entries: int, branching: bool) -> float:
    """What HiGHS does between two callbacks: a node, or at the root a round of cuts."""
    return 2e5 + 400 * entries if branching else 1e6 + 4000 * entries
