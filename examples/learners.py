"""An MLP learns two moons, and maps unfold in a triangle and over the iris flowers.

Saves the pictures as learners.png in the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris, make_moons

from nnopt.learners import MLPClassifier, SelfOrganizingMap
from nnopt.plotting.learners import plot_decision_boundary, plot_loss, plot_map, plot_u_matrix

figure, axes = plt.subplots(2, 3, figsize=(13, 8), layout="constrained")

moons, moon = make_moons(300, noise=0.15, random_state=0)
mlp = MLPClassifier((16, 16), random_state=0).fit(moons, moon)
print(f"moons: {mlp.score(moons, moon):.1%} right after {mlp.n_iter_} epochs")
plot_decision_boundary(mlp, moons, moon, ax=axes[0, 0]).set_title("Two moons")
plot_loss(mlp, ax=axes[0, 1]).set_title("Their loss")

flowers = load_iris()
iris = SelfOrganizingMap((8, 12), "hexagonal", random_state=0).fit(flowers.data)
plot_u_matrix(iris, ax=axes[0, 2]).set_title("U-matrix of the iris flowers")
species = flowers.target_names[flowers.target]
plot_map(iris, flowers.data, species, ax=axes[1, 0]).set_title("The iris map, by species")

triangle = np.random.default_rng(0).dirichlet([1, 1, 1], 5000) @ [[0, 0], [1, 0], [0.5, 0.87]]
maps = [(50, "ring"), ((15, 15), "rectangular")]
for ax, (shape, topology) in zip(axes[1, 1:], maps, strict=True):
    som = SelfOrganizingMap(shape, topology, random_state=0).fit(triangle)
    print(f"triangle, {topology}: quantisation error {som.quantization_error(triangle):.3f}")
    plot_map(som, triangle, ax=ax).set_title(f"A {topology} map")

figure.savefig("learners.png")
