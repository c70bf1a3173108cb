"""Generated problems and files of any size, for features.py."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import nnopt

random = np.random.default_rng(2027)


def towns(size):
    centres = random.uniform(0, 1e5, (1 + size // 50, 2))
    return (random.choice(centres, size) + random.normal(0, 900, (size, 2))).round(1)


def tour(size):
    return nnopt.TSP.from_points(towns(size))


def matrix(size):
    return random.integers(1, 5000, (size, size))


def graph(size, degree=10):
    ends = random.integers(size, size=(2, size * degree // 2))
    edges = sparse.triu(sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size)), 1)
    return ((edges + edges.T) > 0).astype(int).tocsr()


def signed(size):
    upper = sparse.triu(graph(size), format="csr").astype(float)
    upper.data = random.normal(size=upper.nnz)
    return upper


def model(size):
    """Weighted set covering, with five sets to each element and half as many elements as sets."""
    rows = np.arange(size // 2).repeat(5)
    covers = sparse.csr_array(
        (np.ones(len(rows)), (rows, random.integers(size, size=len(rows)))), (size // 2, size)
    )
    return nnopt.ConstraintModel.from_arrays(random.integers(1, 100, size), covers, 1, np.inf)


def customers(size):
    """Rows of Solomon's columns, the depot's first."""
    opens, points = random.integers(150, 700, size), random.integers(100, size=(size, 2))
    demands, service = random.integers(1, 20, size), np.full(size, 10)
    rows = np.column_stack([np.arange(size), points, demands, opens, opens + 120, service])
    rows[0, 3:] = 0, 0, 1200, 0
    return rows


def fleet(size, timed=False):
    rows = customers(size)
    times = {"time_windows": rows[:, 4:6], "service_times": rows[:, 6]} if timed else {}
    return nnopt.Routing.from_points(rows[:, 1:3], demands=rows[:, 3], capacity=100, **times)


def stops(size):
    table = pd.DataFrame(towns(size) / 2e5 + 50, columns=["lat", "lon"]).round(5)
    return table.rename("stop {}".format).rename_axis("name")


def lines(rows, form="%d"):
    return "".join(" ".join([form] * rows.shape[1]) % tuple(row) + "\n" for row in rows.tolist())


def write_edges(header, line, first=1):
    def write(path, size):
        ends = np.column_stack(sparse.triu(graph(size), format="coo").coords)
        np.savetxt(path, ends + first, line, header=header.format(size, len(ends)), comments="")

    return write


def write_named_matrix(path, size):
    names = [f"stop {number}" for number in range(size)]
    pd.DataFrame(matrix(size), names, names).to_csv(path, sep="\t")


def write_geojson(path, size):
    problem = nnopt.TSP.from_points(stops(size), "haversine")
    nnopt.write_solution(problem, np.arange(size), path)


def write_sheet(path, size):
    hours = random.integers(9, 15, size)
    table = stops(size).assign(demand=customers(size)[:, 3], service="5 min")
    table["window"] = ["8:00-20:00"] + [f"{hour}:00-{hour + 4}:00" for hour in hours[1:]]
    table.to_csv(path)


def write_vrp(path, size):
    rows = customers(size) + np.eye(1, 7, dtype=int)
    path.write_text(
        f"TYPE: CVRP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nCAPACITY: 100\n"
        f"NODE_COORD_SECTION\n{lines(rows[:, :3])}DEMAND_SECTION\n{lines(rows[:, [0, 3]])}"
    )


def write_solomon(path, size):
    path.write_text(
        f"VEHICLE\nNUMBER CAPACITY\n{size} 100\nCUSTOMER\nCUST NO. XCOORD. YCOORD. DEMAND "
        f"READY TIME DUE DATE SERVICE TIME\n{lines(customers(size))}"
    )


def write_li_lim(path, size):
    rows = np.pad(customers(size | 1), ((0, 0), (0, 2)))
    pickups, deliveries = rows[1::2], rows[2::2]
    pickups[:, 8], deliveries[:, 7] = deliveries[:, 0], pickups[:, 0]
    deliveries[:, 3], deliveries[:, 5] = -pickups[:, 3], 1040
    path.write_text(f"{size} 100 1\n{lines(rows)}")


def write_sop(path, size):
    costs = matrix(size)
    costs[np.tril(random.random((size, size)) < 2 / size)] = costs[:, 0] = costs[-1] = -1
    np.fill_diagonal(costs, 0)
    path.write_text(
        f"TYPE: SOP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
        f"EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{size}\n{lines(costs)}"
    )


def write_hcp(path, size):
    cycles = [random.permutation(size) + 1 for _ in range(2)]
    edges = np.vstack([np.column_stack([cycle, np.roll(cycle, 1)]) for cycle in cycles])
    path.write_text(
        f"TYPE: HCP\nDIMENSION: {size}\nEDGE_DATA_FORMAT: EDGE_LIST\n"
        f"EDGE_DATA_SECTION\n{lines(edges)}-1\n"
    )


def write_qap(path, size):
    path.write_text(f"{size}\n{lines(matrix(size))}{lines(matrix(size))}")


def written(make):
    return lambda path, size: nnopt.write(make(size), path)


def one_way(size):
    return nnopt.TSP.from_matrix(matrix(size))


# Each format's suffix, its writer and its large size.
FILES = {
    "TSPLIB points": (
        ".tsp",
        written(lambda n: nnopt.TSP.from_points(towns(n), "EUC_2D")),
        200_000,
    ),
    "TSPLIB matrix": (".atsp", written(one_way), 1000),
    "CSV stops": (".csv", lambda path, size: stops(size).to_csv(path), 200_000),
    "CSV matrix": (".tsv", write_named_matrix, 1000),
    "workbook": (".xlsx", lambda path, size: stops(size).to_excel(path), 10_000),
    "GeoJSON": (".geojson", write_geojson, 10_000),
    "Gset": (".gset", write_edges("{} {}", "%d %d 1"), 100_000),
    "qbsolv": (".qubo", write_edges("p qubo 0 {} 0 {}", "%d %d -1.5", first=0), 100_000),
    "DIMACS": (".col", write_edges("p edge {} {}", "e %d %d"), 100_000),
    "QAPLIB": (".qap", write_qap, 500),
    "LP": (".lp", written(model), 100_000),
    "MPS": (".mps", written(model), 100_000),
    "fleet sheet": (".fleet.csv", write_sheet, 10_000),
    "VRPLIB": (".vrp", write_vrp, 10_000),
    "Solomon": (".solomon", write_solomon, 10_000),
    "Li and Lim": (".pdptw", write_li_lim, 10_000),
    "sequential ordering": (".sop", write_sop, 500),
    "Hamiltonian cycle": (".hcp", write_hcp, 10_000),
}
OPTIONS = {"fleet sheet": {"capacity": 100, "speed": 60}}
PROBLEMS = {
    "tour": (tour, 50_000),
    "one-way matrix": (one_way, 1000),
    "max-cut": (lambda size: nnopt.MaxCut(graph(size)), 50_000),
    "QUBO": (lambda size: nnopt.QUBO(signed(size)), 50_000),
    "Ising": (lambda size: nnopt.Ising({}, signed(size)), 50_000),
    "multi-flop": (lambda size: nnopt.MultiFlop(size, size // 3), 50_000),
    "independent set": (lambda size: nnopt.IndependentSet(graph(size)), 50_000),
    "clique": (lambda size: nnopt.Clique(graph(size)), 50_000),
    "colouring": (lambda size: nnopt.Coloring(graph(size)), 50_000),
    "QAP": (lambda size: nnopt.QAP(matrix(size), matrix(size)), 300),
    "model": (model, 20_000),
    "fleet": (fleet, 5000),
    "fleet with windows": (lambda size: fleet(size, timed=True), 5000),
}


def sample_file(name, size):
    """The path of a file in this format, which is written on first use."""
    suffix, write, _ = FILES[name]
    path = Path(f"{size}{suffix}")
    if not path.exists():
        write(path, size)
    return path
