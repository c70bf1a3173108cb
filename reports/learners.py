"""Time the learners beside scikit-learn, MiniSom and XPySom, on one thread.

    pip install minisom xpysom
    python reports/learners.py [defaults] [mlp] [online] [batch] [scoring]

Prints the tables of learners.md. Each figure is a median over the seeds, and the two sides take
turns, so that a busy machine slows both.
"""

import contextlib
import io
import sys
import time
import warnings
from functools import partial

import numpy as np
from learner_datasets import CLASSES, VALUES
from scipy import stats
from sklearn import datasets, neural_network
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from nnopt.learners import MLP, MLPClassifier, MLPRegressor, SelfOrganizingMap, som
from nnopt.learners.grid import Grid

EPOCHS = 10
SPLITS = 10


def side_by_side(job, contenders, seeds):
    """A contender maps a seed to a function that scores what it has trained; only it is timed."""
    contenders["nnopt"](0)  # compiles, or loads from the cache
    runs = {name: [] for name in contenders}
    for seed in range(seeds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            score = contender(seed)
            runs[name].append((time.perf_counter() - start, *score()))
    medians = {name: np.median(rows, axis=0) for name, rows in runs.items()}
    for name, (seconds, *scores) in medians.items():
        cells = [f"{seconds:.3f}", f"{seconds / medians['nnopt'][0]:.1f}"]
        print("|", " | ".join([job, name, *cells, *(f"{score:.4f}" for score in scores)]), "|")


def header(*columns):
    print("\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")


def fit_mlp(kind, split, hidden, epochs, seed):
    train_x, test_x, train_y, test_y = split
    settings = {"max_iter": epochs, "n_iter_no_change": epochs, "learning_rate_init": 0.001}
    model = kind(hidden, batch_size=200, random_state=seed, **settings).fit(train_x, train_y)
    return lambda: [model.score(test_x, test_y)]


def mlp():
    header("job", "learner", "seconds", "time / nnopt's", "test accuracy")
    digits, digit = datasets.load_digits(return_X_y=True)
    large = datasets.make_classification(220_000, 16, n_informative=12, random_state=0)
    wide = datasets.make_classification(12_000, 784, n_informative=20, random_state=0)
    kinds = {
        "nnopt": partial(MLPClassifier, alpha=0),
        "nnopt, standardize=False": partial(MLPClassifier, alpha=0, standardize=False),
        "scikit-learn": neural_network.MLPClassifier,
    }
    for job, (inputs, labels), held_out, hidden, epochs in [
        ("(64), digits, 200 epochs", (digits / 16, digit), 0.25, (64,), 200),
        ("(32, 32), 200,000 x 16, 5 epochs", large, 20_000, (32, 32), 5),
        ("(256, 128), 10,000 x 784, 5 epochs", wide, 2_000, (256, 128), 5),
    ]:
        single = inputs.astype(np.float32)
        split = train_test_split(single, labels, test_size=held_out, random_state=0)
        fits = {name: partial(fit_mlp, kind, split, hidden, epochs) for name, kind in kinds.items()}
        side_by_side(job, fits, seeds=5)


def paired(kinds, inputs, targets, scaled):
    """Each kind's test score and processor seconds on each split: shape (kinds, 2, splits)."""
    if scaled and targets.dtype.kind == "f":
        targets = (targets - targets.mean()) / targets.std()
    results = np.empty((len(kinds), 2, SPLITS))
    for split in range(SPLITS):
        seed = 100 + split  # The defaults were chosen on seeds 0 to 4.
        x, test_x, y, test_y = train_test_split(inputs, targets, test_size=0.3, random_state=seed)
        if scaled:
            x, test_x = map(StandardScaler().fit(x).transform, (x, test_x))
        for result, kind in zip(results, kinds, strict=True):
            start = time.process_time()
            model = kind(random_state=seed).fit(x, y)
            result[1, split] = time.process_time() - start
            result[0, split] = 100 * model.score(test_x, test_y)
    return results


def default_cells(kinds, inputs, targets, scaled):
    (ours, our_time), (theirs, their_time) = paired(kinds, inputs, targets, scaled)
    lead = ours - theirs
    margin = stats.t.ppf(0.975, SPLITS - 1) * stats.sem(lead)
    speed = their_time.sum() / our_time.sum()
    return [f"{ours.mean():.1f}", f"{lead.mean():+.1f} ± {margin:.1f}", f"{speed:.1f}"]


def defaults():
    for tables, kinds in [
        (CLASSES, (MLPClassifier, neural_network.MLPClassifier)),
        (VALUES, (MLPRegressor, neural_network.MLPRegressor)),
    ]:
        header(
            "table", "size", "scaled: score", "lead", "speed", "unscaled: score", "lead", "speed"
        )
        for use in "set aside", "tuning":
            for name, (inputs, targets) in tables[use].items():
                targets = targets.astype(float if tables is VALUES else int)
                cells = [name + " (tuning)" * (use == "tuning"), "{:,} x {}".format(*inputs.shape)]
                for scaled in True, False:
                    cells += default_cells(kinds, inputs, targets, scaled)
                print("|", " | ".join(cells), "|", flush=True)


def map_errors(side, weights, points):
    grid, flat = Grid((side, side)), np.reshape(weights, (side * side, -1))
    return lambda: [som.quantization_error(flat, points), som.topographic_error(grid, flat, points)]


def fit_ours(side, points, seed, **settings):
    model = SelfOrganizingMap((side, side), max_iter=EPOCHS, random_state=seed, **settings)
    return map_errors(side, model.fit(points).weights_, points)


def fit_minisom(side, points, seed):
    from minisom import MiniSom

    # Its default width of 1 leaves the map tangled, so it starts as wide as ours.
    model = MiniSom(side, side, points.shape[1], sigma=side / 4, random_seed=seed)
    model.random_weights_init(points)
    model.train(points, EPOCHS * len(points), random_order=True)
    return map_errors(side, model.get_weights(), points)


def fit_xpysom(side, points, seed):
    with contextlib.redirect_stdout(io.StringIO()):  # it announces that CuPy is missing
        from xpysom import XPySom

    model = XPySom(side, side, points.shape[1], random_seed=seed, xp=np)
    model.train(points, EPOCHS)
    return map_errors(side, model.get_weights(), points)


def maps(peer, fit_peer, seeds, **settings):
    header("job", "learner", "seconds", "time / nnopt's", "quantisation error", "topographic error")
    square = np.random.default_rng(0).random((10_000, 2))
    blobs = datasets.make_blobs(20_000, 64, centers=20, center_box=(-2, 2), random_state=0)[0]
    for side, points in [(15, square), (20, blobs)]:
        job = f"{side} x {side}, {len(points):,} x {points.shape[1]}"
        ours = partial(fit_ours, side, points, **settings)
        side_by_side(job, {"nnopt": ours, peer: partial(fit_peer, side, points)}, seeds)


def scoring():
    header("net", "nanoseconds a float32 row")
    rows = np.random.default_rng(0).standard_normal((2_000_000, 14), dtype=np.float32)
    for sizes in [(14, 24, 1), (14, 1)]:
        net = MLP.random(sizes, seed=0)
        start = time.perf_counter()
        net.predict(rows)
        print(f"| {sizes} | {(time.perf_counter() - start) / len(rows) * 1e9:.0f} |")


TABLES = {
    "defaults": defaults,
    "mlp": mlp,
    # MiniSom ends with a wide neighbourhood, which buys order with quantisation error.
    "online": partial(maps, "MiniSom", fit_minisom, seeds=3, final_sigma=1.25),
    "batch": partial(maps, "XPySom", fit_xpysom, seeds=5, algorithm="batch"),
    "scoring": scoring,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for table in sys.argv[1:] or TABLES:
            TABLES[table]()
