import numpy as np
import pandas as pd
import pytest

from nnopt import InputError, Routing, evaluate
from nnopt.problems.tour.problem import TSP

STOPS = pd.DataFrame({"Note": "", "Y": [0, 0, 4], "Name": ["a", "b", "c"], "X": [0, 3, 3]})


@pytest.mark.parametrize(
    ("frame", "labels"),
    [
        (STOPS, ["a", "b", "c"]),
        (STOPS.set_index("Name"), ["a", "b", "c"]),
        (STOPS.set_axis([7, 3, 5]), ["a", "b", "c"]),
        (STOPS.convert_dtypes(), ["a", "b", "c"]),
        (STOPS.astype(str), ["a", "b", "c"]),
        (STOPS.assign(Name="twin", id=[10, 20, 30]), [10, 20, 30]),
        (STOPS.assign(Name=["a", "b", "a"]), ["a (1)", "b", "a (2)"]),
        (STOPS[["X", "Y"]].set_axis([7, 3, 5]), [7, 3, 5]),
        ({"a": (0, 0), "b": (3, 0), "c": (3, 4)}, ["a", "b", "c"]),
        (pd.DataFrame({"u": [0, 3, 3], "v": [0, 0, 4]}), [0, 1, 2]),
        (pd.DataFrame([(0, 0), (3, 0), (3, 4)]), [0, 1, 2]),
    ],
)
def test_names_and_coordinates_are_found(frame, labels):
    problem = TSP.from_points(frame, start=labels[1])
    assert problem.points.tolist() == [[0, 0], [3, 0], [3, 4]]
    assert (problem.labeled(np.arange(3)), problem.start) == (labels, 1)


def test_latitude_and_longitude_mean_kilometres_in_either_order():
    frame = pd.DataFrame({"lng": [2.3522, -0.1276], "lat": [48.8566, 51.5072]}, ["Paris", "London"])
    path = TSP.from_points(frame, closed=False)
    assert evaluate(path, ["Paris", "London"]).objective == pytest.approx(343.5, abs=0.1)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (STOPS.assign(X=[0, None, 3]), "row 1: the cell under 'X' is empty"),
        (STOPS.assign(X=[0, "three", 3]), "row 1: 'three' under 'X' is not a number"),
        (STOPS.iloc[[0, 1, 2, 0]], "row 3: this row is a duplicate of row 0"),
        (STOPS.drop(columns="X"), "expected columns headed x and y"),
        (pd.DataFrame({"lat": [1.0], "lnog": [2.0]}), "expected columns"),
        (pd.DataFrame({"id": [1], "a": [1.0], "b": [2.0]}), "expected columns"),
        (pd.DataFrame({"load": [1], "a": [1.0], "b": [2.0]}), "expected columns"),
        (STOPS[:0], "no cities"),
    ],
)
def test_bad_stops_are_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        TSP.from_points(frame)


TIMES = pd.DataFrame([[0, 1, 9], [8, 0, 2], [3, 7, 0]], list("abc"), list("abc"))


@pytest.mark.parametrize(
    "frame",
    [TIMES, TIMES[["c", "a", "b"]], TIMES.reset_index(), TIMES.reset_index(drop=True), TIMES * 1.0],
)
def test_a_matrix_is_joined_by_name_and_a_row_is_the_origin(frame):
    problem = TSP.from_matrix(frame)
    assert evaluate(problem, list("abc")).objective == 6
    assert evaluate(problem, list("acb")).objective == 24


def test_numbers_in_the_index_match_their_text_in_the_header():
    frame = TIMES.set_axis([0, 1, 2]).set_axis(["0", "1", "2"], axis="columns")[["2", "0", "1"]]
    assert evaluate(TSP.from_matrix(frame), [0, 1, 2]).objective == 6


def test_a_missing_value_forbids_its_edge():
    problem = TSP.from_matrix(TIMES.mask(TIMES == 9))
    assert not evaluate(problem, list("acb")).feasible


def test_names_that_do_not_match_are_refused():
    with pytest.raises(InputError, match=r"'c' in the rows but not the header; 'd' in the header"):
        TSP.from_matrix(TIMES.rename(columns={"c": "d"}))


def test_a_fleet_trusts_a_stop_at_zero_as_a_tour_does():
    frame = pd.DataFrame({"lat": [47.0, 47.1, 0], "lon": [15.0, 15.2, 0]})
    with pytest.raises(InputError, match="trust_coordinates=True"):
        Routing.from_points(frame)
    assert Routing.from_points(frame, trust_coordinates=True).size == 3
