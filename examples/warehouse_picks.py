"""Collect an order in a warehouse: visit a few shelves, and walk only along the aisles."""

import networkx as nx

import nnopt

AISLES, SHELVES = 12, 30

floor = nx.Graph()
for aisle in range(AISLES):
    nx.add_path(floor, [(aisle, shelf) for shelf in range(SHELVES)], metres=1)
for end in (0, SHELVES - 1):
    nx.add_path(floor, [(aisle, end) for aisle in range(AISLES)], metres=3)

packing_table = (0, 0)
order = [(9, 4), (2, 25), (5, 17), (11, 28), (2, 3), (7, 12)]

problem = nnopt.TSP.from_graph(floor, "metres", nodes=[packing_table, *order])
result = nnopt.solve(problem, seed=1)
print(f"{result.objective} m:", *result.labeled)
print(f"The way passes {len(problem.walk(result.solution))} places.")
