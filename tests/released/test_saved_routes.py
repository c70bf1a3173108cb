"""Routes and plans that a release saved, under labels that have since changed.

Commit 6901b75 wrote each `saved.*` under routes/. Never write these files again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnopt import TSP, read, read_solution
from nnopt.cli import main

HERE = Path(__file__).parent / "routes"
TOUR = [0, 3, 1, 4, 2]
# The options that each was read with, and its solution.
CASES = {
    "row-numbers": ({}, TOUR),
    "order-numbers": ({}, TOUR),
    "postcodes": ({"matrix": "../matrix.csv"}, TOUR),
    "fleet-row-numbers": ({"depot": 3, "capacity": 9}, [-1, 4, 3, -2, 1, 0]),
    "fleet-postcodes": ({"matrix": "../matrix.csv", "vehicles": "vans.csv"}, [-1, 4, 3, -2, 2, 1]),
    "fleet-base": ({"vehicles": "vans.csv"}, [-1, 4, 3, -2, 1]),
}
SAVED = sorted((path.parent.name, path.name) for path in HERE.glob("*/saved.*"))


@pytest.mark.filterwarnings("ignore:the old plan's stops were mended. 3 kept, 1 to be")
@pytest.mark.parametrize(("case", "name"), SAVED)
def test_a_saved_solution_has_the_same_stops_in_order(monkeypatch, case, name):
    monkeypatch.chdir(HERE / case)
    options, solution = CASES[case]
    problem = read("stops.csv", **options)
    for mend in False, True:
        assert read_solution(problem, name, mend=mend).tolist() == solution


def test_every_format_is_there():
    assert len(SAVED) == 3 * 7 + 3 * 6


@pytest.mark.parametrize(
    ("case", "start"), [("row-numbers", "1"), ("order-numbers", "2"), ("postcodes", "4100")]
)
def test_the_command_takes_a_start_by_its_code(monkeypatch, capsys, case, start):
    monkeypatch.chdir(HERE / case)
    options = [f"--{name}={value}" for name, value in CASES[case][0].items()]
    with pytest.raises(SystemExit) as ending:
        main(["evaluate", "stops.csv", "saved.gpx", "--start", start, "--json", *options])
    assert not ending.value.code
    saved = json.loads(Path("saved.json").read_text())
    assert json.loads(capsys.readouterr().out)["objective"] == pytest.approx(saved["objective"])


def test_a_number_stays_the_rows_own():
    path = HERE / "row-numbers" / "stops.csv"
    assert read(path).with_ends(True, 3).start == 2
    frame = pd.read_csv(path)
    assert TSP.from_points(frame, start=3).start == 3
    assert TSP.from_points(frame.set_axis([9, 7, 5, 3, 1]), start=1).start == 4


@pytest.mark.parametrize("name", ["saved.csv", "saved.xlsx", "saved.geojson"])
def test_the_number_of_a_dropped_row_does_not_pass_to_another(tmp_path, name):
    rows = (HERE / "row-numbers" / "stops.csv").read_text().replace("Mill,47.02", "Farm,47.13")
    (tmp_path / "stops.csv").write_text(rows)
    with pytest.warns(UserWarning, match="4 kept, 1 dropped, 1 inserted"):
        order = read_solution(read(tmp_path / "stops.csv"), HERE / "row-numbers" / name, mend=True)
    assert order[order != 2].tolist() == TOUR[:-1]


def test_codes_stay_the_labels_if_a_name_is_anothers_code(tmp_path):
    (tmp_path / "stops.csv").write_text("Name,City\nDepot,Graz\nGraz,Linz\nInn,Wels\n")
    cities = ["Graz", "Linz", "Wels"]
    matrix = pd.DataFrame(1 - np.eye(3), cities, cities)
    assert read(tmp_path / "stops.csv", matrix=matrix, place_column="City").labels.names == cities
