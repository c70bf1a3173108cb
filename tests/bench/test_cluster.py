"""A real Dask scheduler and two workers, on loopback only."""

import json
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from nnopt import InputError, instance, write
from nnopt.bench import run_benchmark
from nnopt.cli import main

LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
# Should Dask ever look for an outside address of its own accord, this stops it.
DASK = """
import sys
def only_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != "127.0.0.1":
        raise RuntimeError(f"not loopback: {arguments[1]}")
sys.addaudithook(only_loopback)
from dask.__main__ import main
main()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    folder, started = tmp_path_factory.mktemp("cluster"), []

    def dask(line):
        words = f"{line} {LOOPBACK} --scheduler-file address.json".split()
        started.append(subprocess.Popen([sys.executable, "-c", DASK, *words], cwd=folder))

    try:
        dask("scheduler --port 0")
        file = folder / "address.json"
        while not (file.exists() and file.read_text().endswith("}")):
            assert started[0].poll() is None
            time.sleep(0.05)
        for nanny in "--no-nanny", "--nanny":
            dask(f"worker {nanny} --nthreads 1 --local-directory .")
        from distributed import Client

        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()  # A nanny's worker exits with it.
            process.wait()


def backwards(problem, time_limit, seed):
    time.sleep(0.02)
    return list(reversed(range(problem.size)))


ENDLESS = """
import os, pathlib, sys, time
from nnopt.bench import run_benchmark

def endless(problem, time_limit, seed):
    pathlib.Path(folder, f"{os.getpid()}.pid").touch()
    time.sleep(1000)

folder = os.getcwd()
try:
    run_benchmark(["uniform50"], [endless], range(6), scheduler=sys.argv[1])
except KeyboardInterrupt:
    print("closed", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["closed", "killed"])
def test_the_jobs_on_both_workers_end_with_their_run(cluster, tmp_path, stop):
    command = [sys.executable, "-c", ENDLESS, cluster[0]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as client:
        while len(files := list(tmp_path.glob("*.pid"))) < 2:
            assert client.poll() is None
            time.sleep(0.05)
        jobs = [psutil.Process(int(file.stem)) for file in files]
        client.send_signal(stop)
        assert client.stdout.readline() == (b"closed\n" if stop == signal.SIGINT else b"")
        assert psutil.wait_procs(jobs, timeout=60)[1] == []
    assert len(list(tmp_path.glob("*.pid"))) == 2  # The jobs that were waiting never started.


def test_a_killed_worker_loses_no_run_and_the_rows_equal_the_local_ones(
    cluster, tmp_path, monkeypatch
):
    address, workers = cluster
    monkeypatch.chdir(tmp_path)  # the workers, in another folder, cannot see this file
    write(instance("uniform50"), "mine.tsp")
    sweep, seen = (["mine.tsp", "globe80"], ["ring", backwards], range(6)), []

    def kill_midway(row):
        seen.append(row)
        if len(seen) == 8:
            workers[0].kill()

    remote = run_benchmark(*sweep, scheduler=address, on_row=kill_midway)
    local = run_benchmark(*sweep, workers=0)
    assert (len(seen), workers[0].wait(), set(remote.status)) == (24, -9, {"ok"})
    untimed = [name for name in local if not name.endswith("seconds")]
    pd.testing.assert_frame_equal(remote[untimed], local[untimed])


def test_tuning_on_the_cluster_gives_the_local_model(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tune = "tune uniform50 oneway40 --part position --effort 0.05"
    for where in f"--scheduler {cluster[0]} -o remote.json", "--workers 0 -o local.json":
        with pytest.raises(SystemExit) as ending:
            main(f"{tune} {where}".split())
        assert ending.value.code == 0
    assert (tmp_path / "remote.json").read_text() == (tmp_path / "local.json").read_text()


def test_an_empty_address_starts_no_cluster():
    with pytest.raises(InputError, match="scheduler's address"):
        run_benchmark(scheduler="")
