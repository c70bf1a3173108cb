"""Every writer on a disk that fills up, for which a limit on the size of files stands in."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import nnopt
from nnopt.bench import run_benchmark, write_report
from nnopt.bench.journal import Journal, save_proof
from nnopt.formats.models import writing as model_writing
from nnopt.plotting import save_plot

resource = pytest.importorskip("resource")

RNG = np.random.default_rng(0)
MODEL = nnopt.ConstraintModel.from_arrays(RNG.random(40), RNG.random((9, 40)), upper=[5] * 9)
ROUTES = "csv", "tsv", "xlsx", "json", "html", "gpx", "geojson", "txt", "csv.gz"


def writers():
    """Each writer, as the name of what it writes and a function of that path."""
    towns = {f"town {number}": point for number, point in enumerate(50 + RNG.random((30, 2)))}
    tour = nnopt.TSP.from_points(towns, "haversine")
    for problem, suffixes in (tour, ["tsp", "tsp.gz"]), (MODEL, ["lp", "mps", "lp.gz", "mps.gz"]):
        yield from ((f"problem.{suffix}", partial(nnopt.write, problem)) for suffix in suffixes)
    for problem, solution, suffixes in [
        (tour, np.arange(30), [*ROUTES, "tour"]),
        (nnopt.Routing.from_places(tour), [range(1, 9), range(9, 30)], [*ROUTES, "sol"]),
        (MODEL, np.zeros(40, int), ["csv", "xlsx", "json", "sol"]),
        (nnopt.QAP(np.eye(9), np.eye(9)), np.arange(9), ["csv", "xlsx", "sln"]),
    ]:
        write = partial(nnopt.write_solution, problem, solution)
        yield from ((f"{type(problem).__name__}.{suffix}", write) for suffix in suffixes)
    draw = partial(save_plot, tour, nnopt.solve(tour, "ring", seed=0, threads=1, effort=0.05))
    yield from ((f"plot.{suffix}", draw) for suffix in ("png", "svg", "pdf", "jpg", "gif"))
    yield "model.json", nnopt.Model({"edge-quick": nnopt.Model.shipped()["edge-quick"]}).save
    row = {"key": "a run", "solution": list(range(99))}
    yield "rows.jsonl", lambda path: Journal(path.parent).add(row)
    yield "optima.jsonl", lambda path: save_proof(path.parent, row)
    rows = run_benchmark({"towns": tour}, {"in order": lambda *_, **__: np.arange(30)})
    titles = iter(range(99))
    yield "report.html", lambda path: write_report(rows, path.parent, title=str(next(titles)))


def check_every_writer(root):
    """The limit holds for a whole process, so this runs in one of its own."""
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name, write in writers():
        (folder := Path(root, name)).mkdir()
        write(path := folder / name)
        size = path.stat().st_size
        for file in [] if name.endswith(".jsonl") else folder.iterdir():
            file.write_text("the user's old file")
        old = {file: file.read_bytes() for file in folder.iterdir()}
        is_slow = name.startswith(("plot", "report"))
        for room in [size // 2] if is_slow else [0, size // 2, size * 9 // 10]:
            limit = room + size * name.endswith(".jsonl")
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, unlimited[1]))
            try:
                write(path)
            except nnopt.InputError as error:
                cause = str(error)
            else:
                cause = "no error"
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
            assert cause.startswith(f"{path}: cannot be written: "), (name, room, cause)
            assert {file: file.read_bytes() for file in folder.iterdir()} == old, (name, room)


def test_every_writer_fails_aloud_and_leaves_the_old_file(tmp_path):
    program = "import runpy, sys; runpy.run_path(sys.argv[1])['check_every_writer'](sys.argv[2])"
    (temporary := tmp_path / "temporary").mkdir()
    ended = subprocess.run(
        [sys.executable, "-c", program, __file__, tmp_path],
        env=os.environ | {"TMPDIR": str(temporary)},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("name", ["m.lp", "m.mps"])
def test_a_model_with_a_gap_from_a_disk_that_was_briefly_full_is_not_saved(
    tmp_path, monkeypatch, name
):
    draft, lost = model_writing._draft, iter([500, 0])

    def with_gap(*arguments):
        text = draft(*arguments)
        return text[:1000] + text[1000 + next(lost) :]

    monkeypatch.setattr(model_writing, "_draft", with_gap)
    with pytest.raises(nnopt.InputError, match="a part is missing"):
        nnopt.write(MODEL, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_workbook_whose_sheet_lost_its_end_is_not_saved(tmp_path, monkeypatch):
    from openpyxl.worksheet._writer import WorksheetWriter

    close = WorksheetWriter.close

    def close_as_lxml_does_on_a_full_disk(writer):
        close(writer)
        os.truncate(writer.out, Path(writer.out).stat().st_size - 5)

    monkeypatch.setattr(WorksheetWriter, "close", close_as_lxml_does_on_a_full_disk)
    with pytest.raises(nnopt.InputError, match="a part is missing"):
        nnopt.write_solution(MODEL, np.zeros(40, int), tmp_path / "plan.xlsx")
    assert not list(tmp_path.iterdir())
