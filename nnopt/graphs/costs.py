"""What the work on graphs costs, in the units of `runtime/costs.py`."""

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
