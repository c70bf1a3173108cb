"""Each stop's likeliest neighbours on a route, beside which the route search tries to insert it."""

import numpy as np
from numpy.typing import NDArray

from nnopt.problems.routing.problem import Routing
from nnopt.runtime.run import Run
from nnopt.runtime.threads import blas_threads
from nnopt.tuning.model import Model
from nnopt.tuning.route_features import route_features

SCORER = "route-mlp"  # The part of a `Model`.
SCORED = 32  # Of a stop's near stops. The ones after these keep their places.


def ranked_neighbours(
    problem: Routing, near: NDArray[np.int64], model: Model, run: Run
) -> NDArray[np.int64]:
    """Return `near`, a row of stops for each place, with the likeliest neighbours first.

    If the run stops, the rows that have not been scored stay as they are.
    """
    ranked, scored = near.copy(), near[:, :SCORED].copy()
    if scored.shape[1] < 2:
        return ranked
    scorer = model[SCORER]
    with blas_threads(1):
        for stops, rows in route_features(problem, scored):
            if run.should_stop():
                break
            order = np.argsort(-scorer.predict(rows).reshape(len(stops), -1))
            ranked[stops, :SCORED] = np.take_along_axis(scored[stops], order, axis=1)
    return ranked
