"""Cut a random graph with each of the Hopfield methods."""

import networkx as nx

import nnopt

problem = nnopt.MaxCut(nx.random_regular_graph(5, 1000, seed=0))
for method in "hopfield-discrete", "hopfield-tank", "hopfield-bifurcation", "hopfield":
    result = nnopt.solve(problem, method, seed=0)
    print(f"{method:<21} cut {result.objective} in {result.elapsed:.2f} s")
