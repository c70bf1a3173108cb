import subprocess
import sys
from pathlib import Path

INTERRUPTED_AT_NUMPY = """
import signal, sys, nnopt_launcher
sys.addaudithook(lambda event, about: event == "import" and about[0] == "numpy"
                 and signal.raise_signal(signal.SIGINT))
signal.signal(signal.SIGINT, signal.default_int_handler)
nnopt_launcher.main()
"""


def test_ctrl_c_while_the_package_loads_shows_no_traceback():
    command, root = [sys.executable, "-c", INTERRUPTED_AT_NUMPY, "solve"], Path(__file__).parents[2]
    ended = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "nnopt: interrupted\n")
