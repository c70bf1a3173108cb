"""A process must be able to end while HiGHS works."""

import subprocess
import sys

import pytest

from nnopt.runtime.background import in_background

# HiGHS is replaced by something that never looks at its limits, as in a long presolve.
INTERRUPTED = """
import signal, sys, threading, highspy, numpy as np, nnopt

def deaf(highs):
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    threading.Event().wait()

highspy.Highs.run = deaf
signal.signal(signal.SIGINT, signal.default_int_handler)
weights = np.random.default_rng(0).integers(1, 50, (4, 60))
model = nnopt.ConstraintModel.from_arrays(-weights[0], weights[1:], upper=[300] * 3)
try:
    nnopt.solve(model, "hopfield", effort=0.01, prove=True)
except nnopt.Interrupted as stop:
    sys.exit(7 * stop.result.feasible)
"""

RETURNS_DURING_SHUTDOWN = """
import sys, time, numpy as np
from scipy import sparse
from nnopt.runtime.background import in_background
from nnopt.runtime.highs import new_highs
from nnopt.runtime.programs import LinearProgram

class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.6)

rows, bits = np.random.default_rng(0).integers(1, 100, (5, 40)) * 1.0, np.ones(40)
half = rows.sum(axis=1) // 2
split = LinearProgram(bits, sparse.csr_array(rows), half, half, 0 * bits, bits, bits > 0)
sys.slow = Slow()
in_background(new_highs(split, time_limit=0.4).run)
time.sleep(0.05)
sys.exit(7)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="signals a thread")
@pytest.mark.parametrize("script", [INTERRUPTED, RETURNS_DURING_SHUTDOWN], ids=["ctrl-c", "late"])
def test_the_process_ends_with_its_own_status(script):
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (7, b"")


def test_the_caller_gets_the_output_or_the_error():
    assert in_background(lambda: 3).result() == 3
    assert isinstance(in_background(lambda: 1 / 0).exception(), ZeroDivisionError)
