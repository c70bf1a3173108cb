"""Each file of a run settles its own decimal mark."""

from pathlib import Path

import pytest

from nnopt import InputError, read

COMMAS = "name,x,y\nDepot,0,0\nInn,1.250,4\n"
MATRIX = ";Depot;Inn\nDepot;0;1.250\nInn;7;0\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(stops, **options):
        for name, text in {"stops": stops, **options}.items():
            if "\n" in str(text):
                Path(f"{name}.csv").write_text(text)
                options[name] = f"{name}.csv"
        return read(options.pop("stops"), **options)

    return load


def test_the_hint_for_a_matrix_leaves_the_stops_alone(load):
    with pytest.raises(InputError, match=r"matrix\.csv.*--matrix-decimal ,") as refusal:
        load(COMMAS, matrix=MATRIX)
    problem = load(COMMAS, matrix=MATRIX, **refusal.value.assumed)
    assert (problem.distances()[0, 1], problem.layout.points[1, 0]) == (1250, 1.25)


def test_the_hint_for_the_stops_leaves_a_matrix_alone(load):
    stops = COMMAS.replace(",", ";")
    problem = load(stops, matrix=MATRIX.replace(";", ","), decimal=",")
    assert (problem.distances()[0, 1], problem.layout.points[1, 0]) == (1.25, 1250)
    with pytest.raises(InputError, match="--matrix-decimal"):
        load(stops, matrix=MATRIX.replace(";", "\t").replace(".", ","), decimal=",")


def test_the_mark_passes_to_a_file_that_is_alike_or_alone_in_doubt(load):
    assert load(COMMAS.replace(",", ";"), matrix=MATRIX, decimal=",").distances()[0, 1] == 1250
    assert load(COMMAS, matrix=MATRIX, decimal=".").distances()[0, 1] == 1.25


def test_durations_have_their_own_mark(load):
    options = {"durations": MATRIX, "durations_unit": "min", "vehicles": 1}
    with pytest.raises(InputError, match="--durations-decimal"):
        load(COMMAS, **options)
    assert load(COMMAS, durations_decimal=",", **options).durations.data[0, 1] == 1250


def test_vehicles_and_depots_are_asked_to_spell_the_number_out(load):
    with pytest.raises(InputError, match=r"vehicles\.csv.*write it as 1250 or as 1,250"):
        load("name,x,y,weight\nDepot,0,0,0\nInn,3,4,5\n", vehicles="Van;Capacity\nAl;1.250\n")
    with pytest.raises(InputError, match=r"depot\.csv.*write it as 1250 or as 1,250"):
        load("name,x,y\nMill,0,0\nInn,3,4\n", depot="name;x;y\nYard;1.250;3\n")


def test_a_triangle_is_asked_about_together_with_the_rest(load):
    triangle = ",Depot,Inn,Mill\nDepot,0,3,4\nInn,,0,5\nMill,,,0\n"
    with pytest.raises(InputError, match=r"2 things.*--symmetric.*--place-column"):
        load("name,x,y\nA,0,0\nB,3,4\nC,5,5\n", matrix=triangle)
