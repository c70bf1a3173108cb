# The public names, which `__init__.py` reads from here.

from .activations import Activation as Activation
from .estimators.mlp import MLPClassifier as MLPClassifier
from .estimators.mlp import MLPRegressor as MLPRegressor
from .estimators.perceptron import Perceptron as Perceptron
from .estimators.som import SelfOrganizingMap as SelfOrganizingMap
from .estimators.som import SOMClassifier as SOMClassifier
from .mlp import MLP as MLP
