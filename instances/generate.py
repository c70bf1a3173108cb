"""Make the project's own instances, prove their optima, and enter them in the catalogue."""

import numpy as np
from fingerprint import fingerprinted, write_catalogue
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array, csr_array, vstack
from scipy.sparse.csgraph import connected_components

from nnopt.formats.catalogue import FOLDER, Entry, entries
from nnopt.formats.writing import write
from nnopt.geometry.distance import distances
from nnopt.problems.tour.problem import TSP

GRID_STEP = 100


def uniform(size: int, random: np.random.Generator) -> TSP:
    return TSP.from_points(random.integers(1000, size=(size, 2)), "EUC_2D")


def petals(size: int, random: np.random.Generator) -> TSP:
    """Uniform points inside a flower with five petals."""
    x, y = random.uniform(-1, 1, (2, 4 * size))
    inside = np.hypot(x, y) < 0.72 + 0.28 * np.sin(5 * np.arctan2(y, x))
    points = np.column_stack([x, y])[inside][:size]
    return TSP.from_points(np.round(5000 * (points + 1)), "EUC_2D")


def globe(size: int, random: np.random.Generator) -> TSP:
    """Whole degrees, spread evenly over the sphere."""
    latitudes = np.degrees(np.arcsin(random.uniform(-1, 1, size)))
    longitudes = random.uniform(-180, 180, size)
    return TSP.from_points(np.column_stack([latitudes, longitudes]).round(), "GEO")


def oneway(size: int, random: np.random.Generator) -> TSP:
    """Straight lines, each direction with a detour of its own of up to a half."""
    return TSP.from_matrix(
        np.round(full_matrix(uniform(size, random)) * random.uniform(1, 1.5, (size, size)))
    )


def grid(size: int, random: np.random.Generator) -> TSP:
    """A shuffled square grid. No edge is shorter than one step, and with an even side a comb
    visits every point in single steps, so the optimum is `size` steps."""
    points = np.column_stack(np.divmod(random.permutation(size), round(size**0.5)))
    return TSP.from_points(GRID_STEP * points, "EUC_2D")


def full_matrix(problem: TSP) -> np.ndarray:
    cities = np.arange(problem.size)
    return distances(problem.metric, cities[:, None], cities)


def proven_optimum(problem: TSP) -> int:
    """Dantzig, Fulkerson and Johnson's integer program on all edges, with subtours cut off as
    they appear: first in the cheap linear relaxation, then in the integer program itself."""
    size = problem.size
    allowed = ~np.tri(size, dtype=bool) if problem.symmetric else ~np.eye(size, dtype=bool)
    tails, heads = np.nonzero(allowed)
    costs = full_matrix(problem)[tails, heads]
    leaving, arriving = (
        csr_array((np.ones(len(costs)), (side, np.arange(len(costs)))), shape=(size, len(costs)))
        for side in (tails, heads)
    )
    if problem.symmetric:
        constraints = [LinearConstraint(leaving + arriving, 2, 2)]
    else:
        constraints = [LinearConstraint(vstack([leaving, arriving]), 1, 1)]
    for integral in False, True:
        while True:
            answer = milp(
                costs,
                constraints=constraints,
                integrality=integral,
                bounds=(0, 1),
                options={"mip_rel_gap": 0},
            )
            assert answer.success, answer.message
            used = answer.x > 1e-6
            support = coo_array((answer.x[used], (tails[used], heads[used])), shape=(size, size))
            pieces, piece_of = connected_components(support, directed=False)
            if pieces == 1:
                break
            for piece in range(pieces):
                members = piece_of == piece
                members = members if 2 * members.sum() <= size else ~members
                inner_edges = csr_array([members[tails] & members[heads]], dtype=float)
                constraints.append(LinearConstraint(inner_edges, ub=members.sum() - 1))
    return round(answer.fun)


def main() -> None:
    own = []
    for make, size in (uniform, 50), (oneway, 40), (globe, 80), (petals, 240), (grid, 1024):
        problem = make(size, np.random.default_rng(size))
        name = f"{make.__name__}{size}"
        file = name + (".tsp" if problem.symmetric else ".atsp")
        best = size * GRID_STEP if make is grid else proven_optimum(problem)
        write(problem, FOLDER / file)
        own.append(
            fingerprinted(Entry("nnopt", name, file, size, problem.rule, best, True, *[""] * 3))
        )
        print(name, best, flush=True)
    entries.cache_clear()
    write_catalogue([*own, *(entry for entry in entries() if entry.url)])


if __name__ == "__main__":
    main()
