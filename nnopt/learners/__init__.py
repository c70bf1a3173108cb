"""The perceptron, the multi-layer perceptron and the self-organising map.

The modules here do not need scikit-learn. The estimators that wrap them do, so they are imported on
first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from nnopt.learners.activations import Activation
from nnopt.learners.mlp import MLP

if TYPE_CHECKING:
    from nnopt.learners.estimators.mlp import MLPClassifier, MLPRegressor
    from nnopt.learners.estimators.perceptron import Perceptron
    from nnopt.learners.estimators.som import SelfOrganizingMap, SOMClassifier

__all__ = [
    "MLP",
    "Activation",
    "MLPClassifier",
    "MLPRegressor",
    "Perceptron",
    "SOMClassifier",
    "SelfOrganizingMap",
]

_ESTIMATOR_MODULES = {
    "MLPClassifier": "mlp",
    "MLPRegressor": "mlp",
    "Perceptron": "perceptron",
    "SOMClassifier": "som",
    "SelfOrganizingMap": "som",
}


def __getattr__(name: str) -> Any:
    if name not in _ESTIMATOR_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = importlib.import_module(f"{__name__}.estimators.{_ESTIMATOR_MODULES[name]}")
    return getattr(module, name)


def __dir__() -> list[str]:
    return __all__
