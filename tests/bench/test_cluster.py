"""A real Dask scheduler and two workers, on loopback only."""

import json
import subprocess
import sys
import time

import pandas as pd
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
        for _ in range(2):
            dask("worker --no-nanny --nthreads 1 --local-directory .")
        from distributed import Client

        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def backwards(problem, time_limit, seed):
    time.sleep(0.02)
    return list(reversed(range(problem.size)))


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
