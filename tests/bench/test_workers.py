import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

from nnopt.bench import run_benchmark
from nnopt.bench.child import Lost
from nnopt.bench.workers import Workers


def test_a_crash_costs_only_its_own_run_and_printing_disturbs_nothing():
    def fine(problem, *_):
        print("noise")
        return np.arange(problem.size)

    table = run_benchmark(["uniform50"], {"crash": lambda *_: os._exit(7), "fine": fine}, workers=1)
    assert table.status.tolist() == ["failed", "ok"]
    assert "died with status 7" in table.error[0]


def test_results_keep_their_order_and_a_hung_job_is_ended():
    def hang():
        time.sleep(1000)

    hang.timeout = 0.2
    with Workers(2) as workers:
        assert workers.map([lambda n=n: n * n for n in range(9)]) == [n * n for n in range(9)]
        assert list(workers.run([hang])) == [(0, Lost("no answer after 0.2 s, so it was ended"))]


def test_leaving_the_block_ends_a_program_that_a_job_started():
    def start_program():
        return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1000)"]).pid

    with Workers(1) as workers:
        program = psutil.Process(*workers.map([start_program]))
    assert psutil.wait_procs([program], timeout=30)[1] == []


def test_ctrl_c_while_a_worker_starts_is_left_to_the_parent(capfd):
    others = set(psutil.Process().children())

    def interrupt_new_worker():
        while True:
            for process in set(psutil.Process().children()) - others:
                if any(
                    word.endswith("loky.backend.popen_loky_posix") for word in process.cmdline()
                ):
                    process.send_signal(signal.SIGINT)
                    return process.pid
            time.sleep(0.001)

    with ThreadPoolExecutor(1) as thread, Workers(1) as workers:
        interrupted = thread.submit(interrupt_new_worker)
        assert workers.map([os.getpid]) == [interrupted.result()]
    assert "KeyboardInterrupt" not in capfd.readouterr().err
