"""The problems behind the files in 6901b75/. Only names that this commit had may be used."""

import networkx as nx
import numpy as np

import nnopt

HCP = "NAME: ring\nTYPE: HCP\nDIMENSION: 5\nEDGE_DATA_FORMAT: EDGE_LIST\nEDGE_DATA_SECTION\n"
HCP += "1 2\n2 3\n3 4\n4 5\n5 1\n1 3\n-1\nEOF\n"


def problems(folder):
    numbers = np.arange(36).reshape(6, 6) * 7 % 11
    mirrored = np.triu(numbers, 1) + np.triu(numbers, 1).T
    points = np.column_stack([np.arange(6), numbers[0]])
    model = nnopt.ConstraintModel.from_arrays([-3, -5, -4], [[2, 3, 4]], upper=11, bounds=(0, 3))
    quadratic = nnopt.ConstraintModel(6, minimize=numbers)
    quadratic.exactly(2, of=np.arange(6))
    (folder / "ring.hcp").write_text(HCP)
    return {
        "tour": nnopt.TSP.from_points(points),
        "path": nnopt.TSP.from_matrix(numbers + 1, closed=False, start=2),
        "cycle": nnopt.read(folder / "ring.hcp"),
        "fleet": nnopt.Routing.from_points(points, demands=1, capacity=3),
        "model": model,
        "quadratic": quadratic,
        "qubo": nnopt.QUBO(numbers - 6),
        "ising": nnopt.Ising(numbers[1] - 5, mirrored - 5 * (mirrored > 0)),
        "cut": nnopt.MaxCut(mirrored),
        "qap": nnopt.QAP(mirrored, numbers),
        "colouring": nnopt.Coloring(nx.relabel_nodes(nx.wheel_graph(6), dict(enumerate("abcdef")))),
        "clique": nnopt.Clique(nx.wheel_graph(6)),
    }
