# The public names, which `__init__.py` reads from here.

from .activations import Activation as Activation
from .estimators.mlp import MLPClassifier as MLPClassifier, MLPRegressor as MLPRegressor
from .estimators.perceptron import Perceptron as Perceptron
from .estimators.som import SelfOrganizingMap as SelfOrganizingMap, SOMClassifier as SOMClassifier
from .mlp import MLP as MLP
