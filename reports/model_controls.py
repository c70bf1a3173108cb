"""The classical methods that stand in for the networks, in the controls of models.md."""

import contextlib
import time
from unittest import mock

import numpy as np

from nnopt.models import relaxation, stages
from nnopt.models.network.circuit import Circuit
from nnopt.runtime.highs import new_highs

WORK_PER_SECOND = 1e9
SLICE = 0.03  # Seconds between two looks at the budget.


class Simplex(Circuit):
    """HiGHS's dual simplex method in place of the circuit, and diving in place of its rounding."""

    def __init__(self, net):
        super().__init__(net)
        self._program = net.program()._replace(whole=np.zeros(net.size, bool))
        self._highs = new_highs(self._program, presolve="off")  # Presolve would lose the basis.

    def relax(self):
        yield _run(self._highs)
        self.at_rest = self._highs.getModelStatus().name != "kTimeLimit"
        solution = self._highs.getSolution()
        self.activations = np.clip(solution.col_value, self._low, self._high)
        self.duals = np.array(solution.row_dual)
        self._fields = self._bias + self._net.by_term @ self.duals

    def round_off(self, typical_cost, work, generator):
        """Fix a fifth of the fractions, those nearest to whole numbers, and solve again."""
        highs, values = new_highs(self._program, presolve="off"), self.activations
        highs.setBasis(self._highs.getBasis())
        while work > 0 and len(open_ := np.flatnonzero(abs(values - np.rint(values)) > 1e-6)):
            # Rounding up decides more than rounding down does, so it comes first.
            order = np.argsort(-(values[open_] % 1) * generator.uniform(0.7, 1, len(open_)))
            chosen = open_[order[: len(order) // 5 + 1]].astype(np.int32)
            for whole in np.ceil(values[chosen]), np.floor(values[chosen]):
                highs.changeColsBounds(len(chosen), chosen, whole, whole)
                status = "kTimeLimit"
                while status == "kTimeLimit" and work > 0:
                    yield (spent := _run(highs))
                    work, status = work - spent, highs.getModelStatus().name
                if status == "kOptimal":
                    values = np.array(highs.getSolution().col_value)
                    break
            else:
                break
        return np.rint(values).clip(self._low, self._high).astype(np.int64)


def _run(highs):
    began = time.perf_counter()
    highs.setOptionValue("time_limit", highs.getRunTime() + SLICE)
    highs.run()
    return WORK_PER_SECOND * (time.perf_counter() - began)


@contextlib.contextmanager
def without_networks():
    """Let `Simplex` replace the circuit, and give the annealer's time to the local search."""
    with (
        mock.patch.object(relaxation, "Circuit", Simplex),
        mock.patch.object(stages, "hopfield", return_value=None),
    ):
        yield
