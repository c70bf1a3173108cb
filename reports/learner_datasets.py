"""Small tables for the default MLPs: those that chose the defaults, and those set aside first."""

import numpy as np
from sklearn import datasets as sk


def survey(rows, seed):
    """Columns in unlike units, some of them counts or flags, and a noisy logistic outcome."""
    random = np.random.default_rng(seed)
    latent = random.normal(size=(rows, 10))
    odds = latent[:, :6] @ random.normal(size=6) + latent[:, 0] * latent[:, 3]
    columns = [np.exp(latent[:, :3] / 2) * [1, 30, 900], latent[:, 3:5] > 0, latent[:, 5:] + 4]
    return np.hstack(columns), (odds + random.logistic(size=rows) > 0).astype(int)


def chessboard(rows, seed):
    points = np.random.default_rng(seed).uniform(0, 3, (rows, 2))
    return points, points.astype(int).sum(axis=1) % 2


def wave(rows, seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-2, 2, (rows, 2))
    return points, np.sin(2 * points[:, 0]) * points[:, 1] + random.normal(0, 0.1, rows)


def clusters(rows, features, informative, classes, flipped, seed):
    options = {"n_classes": classes, "flip_y": flipped, "random_state": seed}
    return sk.make_classification(rows, features, n_informative=informative, **options)


CLASSES = {
    "tuning": {
        "iris": sk.load_iris(return_X_y=True),
        "breast cancer": sk.load_breast_cancer(return_X_y=True),
        "moons": sk.make_moons(400, noise=0.3, random_state=1),
        "clusters, 2 classes": clusters(500, 20, 4, 2, 0.08, seed=1),
        "clusters, 4 classes": clusters(1000, 15, 8, 4, 0.01, seed=2),
        "survey A": survey(400, seed=1),
        "quantiles": sk.make_gaussian_quantiles(n_samples=600, n_features=5, random_state=1),
    },
    "set aside": {
        "wine": sk.load_wine(return_X_y=True),
        "digits": sk.load_digits(return_X_y=True),
        "circles": sk.make_circles(300, noise=0.15, factor=0.6, random_state=2),
        "clusters, 3 classes": clusters(300, 12, 5, 3, 0.05, seed=3),
        "clusters, mostly noise": clusters(1500, 40, 6, 2, 0.1, seed=4),
        "blobs": sk.make_blobs(250, 6, centers=5, cluster_std=5, random_state=5),
        "survey B": survey(900, seed=2),
        "Hastie": sk.make_hastie_10_2(1200, random_state=6),
        "chessboard": chessboard(800, seed=7),
    },
}
VALUES = {
    "tuning": {
        "Friedman 1": sk.make_friedman1(500, noise=1, random_state=1),
        "linear": sk.make_regression(300, 20, n_informative=6, noise=60, random_state=1),
        "wave": wave(400, seed=1),
    },
    "set aside": {
        "diabetes": sk.load_diabetes(return_X_y=True),
        "Friedman 2": sk.make_friedman2(400, noise=100, random_state=2),
        "Friedman 3": sk.make_friedman3(1000, noise=0.1, random_state=3),
        "sparse linear": sk.make_sparse_uncorrelated(200, random_state=4),
    },
}
