import csv
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from nnopt import TSP, MaxCut, MultiFlop, bench
from nnopt.bench.sections import summary_table
from nnopt.bench.summary import prepared, time_fit

NAME = "=<script>document.title='x'</script>|$\\frac$ _北京_"


def quadratic(problem, time_limit, seed):
    if (problem.size, seed) == (20, 1):
        raise RuntimeError(NAME)
    return bench.Timed(np.arange(problem.size), 1e-4 * problem.size**2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, points = tmp_path_factory.mktemp("report"), np.random.default_rng(0).random((200, 2))
    names = {NAME: 10, "b": 20, "c": 200}
    instances = {name: TSP.from_points(points[:size]) for name, size in names.items()}
    bench.run_benchmark(instances, {NAME: quadratic, "ring": "ring"}, [0, 1], output=folder)
    return folder


def test_names_stay_text_in_every_file(folder):
    with (folder / "runs.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["instance"], rows[0]["size"]) == (12, f"'{NAME}", "10")
    assert "<script" not in (folder / "report.html").read_text(encoding="utf-8")
    markdown = (folder / "report.md").read_text(encoding="utf-8")
    assert not re.search(r"(?<!\\)[<$_]", markdown)
    assert "\\>\\|\\$" in markdown


def test_a_failed_run_is_listed_and_marks_the_means_that_lack_it(folder):
    table = bench.read_rows(folder)
    mine, ring = summary_table(table).rows
    assert (mine[2], mine[4][-1], ring[2], ring[4][-1]) == ("5 of 6", "†", "all", "%")
    assert "| failed | RuntimeError" in (folder / "report.md").read_text(encoding="utf-8")
    assert time_fit(table[table.solver == NAME]) == pytest.approx((1e-4, 2))


def test_without_a_known_value_gaps_are_from_the_best_run_in_the_problems_own_sense():
    path = MaxCut(np.eye(5, k=1) + np.eye(5, k=-1))
    cuts = {"4": lambda *_: [0, 1, 0, 1, 0], "1": lambda *_: [0, 1, 1, 1, 1]}
    assert prepared(bench.run_benchmark([path], cuts)).gap.tolist() == [0, 75]


def test_a_method_that_does_not_apply_is_no_failure_and_marks_no_mean(tmp_path):
    sweep = ["uniform50", "oneway40", MultiFlop(9, 4)], ["ring"], [0, 1]
    table = bench.run_benchmark(*sweep, output=tmp_path, workers=0)
    assert table.status.tolist() == ["ok"] * 2 + ["not applicable"] * 4
    summary = summary_table(bench.read_rows(tmp_path))
    line = dict(zip(summary.header, *summary.rows, strict=True))
    assert (line["runs"], line["feasible"], line["not applicable"]) == ("2", "all", "4")
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert ("failed" in page, "%†" in page, "| oneway40" in page) == (False, False, False)
    assert "| ring | the ring needs coordinates" in page
    assert "| ring | ring | network |" in page


def test_a_report_of_nothing_but_failures_is_written(tmp_path):
    bench.run_benchmark(["uniform50", "nowhere.tsp"], [lambda *_: [0]], output=tmp_path)
    assert pd.read_csv(tmp_path / "runs.csv").status.tolist() == ["infeasible", "failed"]
    assert "0 of 2" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("plot", [name for name in bench.__all__ if name.startswith("plot")])
def test_a_chart_draws_on_the_given_axes(folder, plot):
    axes = Figure().add_subplot()
    assert getattr(bench, plot)(bench.read_rows(folder), ax=axes) is axes
    assert axes.has_data()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_every_picture_of_the_page_alone(folder, tmp_path):
    shutil.copy(folder / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text("""<iframe src="report.html" onload="
        const page = this.contentDocument, drawn = [...page.images].filter(i => i.naturalWidth);
        document.title = [page.title, page.scripts.length, page.images.length, drawn.length]
    "></iframe>""")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update --allow-file-access-from-files"""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND"] + ["--no-sandbox"] * (os.geteuid() == 0)
    probe = (tmp_path / "probe.html").as_uri()
    shown = subprocess.run([*command, probe], capture_output=True, text=True, timeout=120)
    assert "<title>Benchmark,0,7,7</title>" in shown.stdout


def test_each_kind_of_failure_is_listed_once(tmp_path):
    def unlucky(problem, time_limit, seed):
        if seed == 0:
            return [0] * problem.size
        raise KeyError(f"k{seed}") if seed % 2 else ValueError(f"{problem.size} is too many")

    bench.run_benchmark(
        np.random.default_rng(0).random((3, 9, 2)), [unlucky], range(6), output=tmp_path
    )
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    lines = [line for line in page.splitlines() if re.search(r"\| (failed|infeasible) \|", line)]
    assert [line.split(" | ")[-2] for line in lines] == ["3", "9", "6"]
    assert "KeyError: 'k1'" in lines[1]
