import subprocess
import sys

PROGRAM = """
import importlib, pkgutil, sys
import nnopt.learners
for module in pkgutil.iter_modules(nnopt.learners.__path__):
    importlib.import_module(f"nnopt.learners.{module.name}")
assert "sklearn" not in sys.modules
from nnopt.learners import *
assert Perceptron.__name__ == "Perceptron" and "sklearn" in sys.modules
"""


def test_only_the_estimators_load_scikit_learn():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
