import csv
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from nnopt.cli import main
from nnopt.cli.terminal import number
from nnopt.formats.catalogue import FOLDER

STOPS = "name,x,y\nA,0,0\nB,10,0\nC,1,0\nD,9,0\n"
COMMAND = [sys.executable, "-m", "nnopt"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in a folder with stops.csv. Returns its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    Path("stops.csv").write_text(STOPS)

    def run(line):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        out, err = capsys.readouterr()
        return ending.value.code, out, [line for line in err.splitlines() if "compil" not in line]

    return run


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_with_no_arguments_a_bundled_instance_is_solved_stage_by_stage(run):
    status, out, err = run("solve --seed 1")
    assert (status, err) == (0, [])
    for expected in (
        "petals240: 240 cities",
        "  ring ",
        " network ",
        "to the optimum 77920",
        "seed 1",
    ):
        assert expected in out


def test_the_summary_of_a_set_names_its_vertices(run):
    Path("graph.clq").write_text("p edge 40 3\ne 12 25\ne 25 40\ne 12 40\n")
    assert "\nvertices 12 25 40\n" in run("solve graph.clq --seed 0")[1]


@pytest.mark.parametrize(("wait", "shown"), [(0.3, False), (6.04, True)])
def test_the_summary_shows_a_noticeable_wait_for_compiling(run, monkeypatch, wait, shown):
    monkeypatch.setattr("nnopt.runtime.clock.Clock.compile_seconds", wait)
    last_line = run("solve stops.csv")[1].splitlines()[-1]
    assert (f"(and {wait:.1f} s compiling)" in last_line) == shown


def test_json_output_and_evaluate_agree(run):
    _, out, _ = run("solve uniform50 --json --seed 0 --output t.tour")
    result = strict(out)
    assert result["labeled"] == [city + 1 for city in result["solution"]]
    assert {"name", "objective", "seconds"} <= result["stages"][0].keys()
    assert {"seed", "elapsed", "stop_reason"} <= result.keys()
    Path("result.json").write_text(out)
    for file in "t.tour", "result.json":
        status, out, _ = run(f"evaluate uniform50 {file} --json")
        assert (status, strict(out)) == (0, {key: result[key] for key in strict(out)})
    _, out, _ = run("solve uniform50 --json --method ring --initial t.tour")
    assert strict(out)["objective"] <= result["objective"]


def test_an_infeasible_tour_is_named_in_the_files_numbers(run):
    Path("t.tour").write_text(" ".join(map(str, [*range(1, 49), 7, 51])))
    status, out, _ = run("evaluate uniform50 t.tour")
    assert status == 1
    for line in "unknown city: 51", "missing city: 49, 50", "repeated city: 7":
        assert line in out


@pytest.mark.parametrize(
    ("options", "length", "begins"),
    [
        ("", 20, "A"),
        ("--start D", 20, "D"),
        ("--start D --end D", 20, "D"),
        ("--open", 10, ""),
        ("--open --start C", 11, "CADB"),
        ("--start C --end D", 12, "CABD"),
    ],
)
def test_ends_are_given_by_name(run, options, length, begins):
    assert run(f"solve stops.csv {options} --output route.csv")[0] == 0
    rows = list(csv.DictReader(Path("route.csv").read_text().splitlines()))
    assert "".join(row["name"] for row in rows).startswith(begins)
    assert sum(float(row["leg"]) for row in rows) == length
    assert f"length {length}" in run(f"evaluate stops.csv route.csv {options}")[1]


def test_no_feasible_tour_is_reported_as_such_and_not_saved(run):
    Path("times.csv").write_text(",A,B,C,D\nA,0,1,1,1\nB,1,0,,\nC,1,,0,\nD,1,,,0\n")
    status, out, _ = run("solve stops.csv --matrix times.csv --output route.csv")
    assert (status, Path("route.csv").exists()) == (1, False)
    assert "no feasible tour found" in out
    assert strict(run("solve times.csv --json")[1])["objective"] is None


@pytest.mark.parametrize(
    ("text", "options", "length"),
    [
        (",6,9,2\n6,,4,9\n9,4,,5\n2,9,5,\n", "--no-header", "17"),
        ("0,0,0\n3,0,0\n4,5,0\n", "--symmetric --layout matrix", "12"),
        ("X,Y\n100.125,0\n100.135,0\n", "--metric haversine", "2.2239"),
        ("who,a,b\nP,0,0\nQ,3,4\n", "--coordinate-columns a,b --name-column who", "10"),
        ("from,to,km,s\nP,Q,1,7\n", "--cost-column s", "14"),
        ("name,x,y\nZoë,0,0\nQ,3,4\n", "--encoding cp1252", "10"),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(run, text, options, length):
    Path("table.csv").write_text(text, "cp1252")
    status, _, (message,) = run("solve table.csv")
    assert status == 2
    assert any(f"({flag}" in message for flag in options.split())
    assert f"length {length}\n" in run(f"solve table.csv {options} -o route.csv")[1]
    assert f"length {length}\n" in run(f"evaluate table.csv route.csv {options}")[1]


def test_the_reading_is_shown_for_every_format(run):
    reading = "stops, names 'name', x 'x', y 'y'; distances: euclidean"
    assert run("solve stops.csv -o route.csv")[1].splitlines()[1] == f"read as {reading}"
    assert strict(run("solve stops.csv --json")[1])["reading"] == reading
    assert strict(run("evaluate stops.csv route.csv --json")[1])["reading"] == reading
    Path("graph.clq").write_text("p edge 3 1\ne 1 2\n")
    assert "\nread as " in run("solve graph.clq")[1]


def test_a_warning_is_one_line(run):
    status, _, (message,) = run("solve multiflop:4:2 --polish")
    assert status == 0
    assert message.startswith("nnopt: warning: polish is for tours and fleets")


def test_an_initial_route_is_mended_after_the_stops_changed(run):
    run("solve stops.csv -o route.csv")
    Path("stops.csv").write_text(STOPS.replace("C,1,0", "E,12,0"))
    assert strict(run("solve stops.csv --initial route.csv --json")[1])["objective"] == 24
    assert run("evaluate stops.csv route.csv")[0] != 0


def test_numbers_have_six_digits_but_lose_none_before_the_point():
    values = [222.39016046706584, 0.1 + 0.2, 83.5, 12345678.9, 123456789, 2.5e-9, None]
    assert " ".join(map(number, values)) == "222.39 0.3 83.5 12345679 123456789 2.5e-09 -"


def test_the_bound_is_reported(run):
    result = strict(run("solve uniform50 --bound --json")[1])
    assert 0.95 * 6156 < result["lower_bound"] <= 6156
    assert "above optimal" in run("solve stops.csv --bound")[1]


def test_binary_problems_go_through_the_same_commands(run):
    Path("q.qubo").write_text("p qubo 0 2 2 1\n0 0 -1\n1 1 4\n0 1 -2\n")
    assert strict(run("solve q.qubo --json")[1])["objective"] == -1
    assert strict(run("solve q.qubo --json --maximize -o bits.csv")[1])["objective"] == 4
    assert strict(run("evaluate q.qubo bits.csv --json")[1])["objective"] == 4
    assert sum(strict(run("solve multiflop:20:5 --json")[1])["solution"]) == 5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve nothing.tsp", "no such file"),
        ("solve uniform5", "did you mean the instance uniform50"),
        ("solve stops.csv --method magic", "'magic'"),
        ("solve stops.csv --time-limit nan", "--time-limit must be"),
        ("solve stops.csv --time-limit soon", "--time-limit"),
        ("solve stops.csv --fast", "--fast"),
        ("solve stops.csv --start Z", "no city 'Z'"),
        ("solve uniform50 --start 0", "they run from 1 to 50"),
        ("solve uniform50 --matrix stops.csv", "applies to files"),
        ("solve multiflop:5", "write multiflop:N:K"),
        ("solve multiflop:5:2 --open", "tours only"),
        ("evaluate stops.csv nothing.tour", "cannot be read"),
        ("instances nothing", "no instance has"),
        ("solve --time-limit 999 --output no/t.tour", "folder does not exist"),
        ("solve --time-limit 999 --output t.geojson", "latitude and longitude"),
        ("solve --time-limit 999 --plot t.doc", "must end in"),
        ("solve oneway40 --time-limit 999 --plot t.gif", "needs distances from coordinates"),
        ("solve stops.csv --output ./stops.csv", "never overwritten"),
    ],
)
def test_bad_input_gets_one_line_before_any_solving(run, line, cause):
    status, out, (message,) = run(line)
    assert (status, out) == (2, "")
    assert cause in message
    assert Path("stops.csv").read_text() == STOPS


def test_a_matrix_is_drawn_without_the_ring_that_has_no_place_on_its_map(run):
    Path("times.csv").write_text(",A,B,C,D\nA,0,9,1,8\nB,9,0,8,1\nC,1,8,0,7\nD,8,2,7,0\n")
    for source, drawn in ("stops.csv", 1), ("times.csv", 0), ("stops.csv --matrix times.csv", 0):
        assert run(f"solve {source} --no-polish --plot run.svg")[::2] == (0, [])
        assert Path("run.svg").read_text("utf-8").count("ring of") == drawn


def test_the_distance_from_the_bound_is_rounded_up(run):
    Path("stops.csv").write_text("x,y\n0,0\n0,0.3\n0.3,0.3\n0.3,0\n")
    assert "at most 0.01% above optimal" in run("solve stops.csv --bound --method ring")[1]
    assert "at most 0.00% above optimal" in run("solve stops.csv --bound")[1]


def test_names_cannot_steer_the_terminal(run):
    Path("stops.csv").write_text(STOPS.replace("B", "\x1b[2J[red]B"))
    assert r"\x1b[2J[red]B" in run("solve stops.csv")[1]


def test_instances_are_listed_with_their_optima(run):
    assert "berlin52 tsplib EUC_2D 52 7542 optimal" in " ".join(run("instances")[1].split())
    assert [row["best"] for row in strict(run("instances berlin --json")[1])] == [7542]


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_best_tour(tmp_path):
    screen, terminal = pty.openpty()
    line = ["solve", "grid1024", "--time-limit", "100", "--json", "-o", tmp_path / "t.tour"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, *line], stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        while b"gap" not in shown.partition(b"polish")[2]:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        result = strict(process.communicate(timeout=30)[0])
    os.close(screen)
    assert (process.returncode, result["stop_reason"]) == (130, "interrupted")
    assert result["feasible"]
    assert f"length {result['objective']}" in (tmp_path / "t.tour").read_text()


def test_two_processes_repeat_a_seed_without_loading_heavy_libraries():
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], "solve", FOLDER / "petals240.tsp"]
    line += ["--seed", "7", "--json"]
    first, second = (subprocess.run(line, capture_output=True, text=True) for _ in range(2))
    assert strict(first.stdout)["solution"] == strict(second.stdout)["solution"]
    loaded = {line.split()[-1] for line in first.stderr.splitlines()}
    assert not loaded & {"pandas", "matplotlib", "networkx", "sklearn", "pooch"}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_oversize_input_is_refused_under_a_memory_cap(tmp_path):
    header = "DIMENSION: {}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
    (tmp_path / "claims.tsp").write_text(header.format(10**12))
    (tmp_path / "short.tsp").write_text(header.format(20_000) + "EDGE_WEIGHT_SECTION\n1 2 3")
    (tmp_path / "cells.csv").write_text("x,y\n" + "1,2\n" * 7_000_000)
    (tmp_path / "ragged.csv").write_text("x,y" + "," * 900 + "\n" + "1,2\n" * 1_000_000)
    with (tmp_path / "huge.tsp").open("wb") as file:
        file.truncate(3 * 10**9)
    script = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from nnopt.cli import main
for path in sys.argv[1:]:
    try:
        main(["solve", path])
    except SystemExit as ending:
        print(ending.code)
"""
    line = [sys.executable, "-c", script, *tmp_path.iterdir()]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    assert done.stdout.split() == ["2"] * 5
    assert (done.stderr.count("limit"), done.stderr.count("takes 199,990,000")) == (4, 1)


ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves address space


def test_prove_goes_on_to_the_proof(run):
    status, out, _ = run("solve oneway40 --prove --bound --json")
    fields = strict(out)
    assert (status, fields["optimal"], fields["gap_percent"]) == (0, True, 0)
    assert fields["lower_bound"] == fields["bound"] == fields["objective"]
    assert "proven optimal" in run("solve uniform50 --prove")[1]


def test_bound_is_found_if_a_run_ends_before_its_proof(run):
    fields = strict(run("solve uniform50 --prove --bound --target 1e9 --json")[1])
    assert fields["stop_reason"] == "target"
    assert fields["lower_bound"] == strict(run("solve uniform50 --bound --json")[1])["lower_bound"]


@pytest.mark.parametrize(
    ("failure", "status", "line"),
    [
        (MemoryError(), 2, "error: there is not enough memory for this input"),
        (OSError("the disk is gone"), 2, "error: the disk is gone"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failure_of_the_machine_is_one_line(run, monkeypatch, failure, status, line):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr("nnopt.formats.catalogue.file_or_instance", fail)
    assert run("solve stops.csv") == (status, "", [f"nnopt: {line}"])
