"""Pass every crossing of a town with one-way streets, from one corner to the opposite one."""

import networkx as nx

import nnopt

town = nx.DiGraph(nx.grid_2d_graph(5, 5))
town.remove_edges_from(((row, x + 1), (row, x)) for row in (1, 3) for x in range(4))

problem = nnopt.TSP.from_graph(town, closed=False, start=(0, 0), end=(4, 4))
result = nnopt.solve(problem, seed=1)
print(f"{result.objective} blocks:", *problem.walk(result.solution))
