"""Known problems, saved in every layout, come back the same or are refused with an option."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from nnopt import InputError, read

ROUNDS = 2  # random problems for each diagonal and each way to save them
DIAGONALS = [0, "", -1, np.inf, 9999, "-", np.nan]
TOWNS = ["Depot", "Long Beach", "Zoë", "Lat Yao", "Start", "End", "7 Oaks", "X", "Y"]
AXIS_LIKE = [("X", "Y"), ("Long Beach", "Lat Yao"), ("Start", "End")]


def check(path, settling, is_right, may_ask, **fixed):
    """Read a file with the options that settle it, and without them."""
    assert is_right(read(path, **fixed, **settling)), (settling, shown(path))
    try:
        problem = read(path, **fixed)
    except InputError as error:
        asked = set(re.findall(r"(\w+)=", str(error)))
        assert may_ask and asked & set(settling), (str(error), shown(path))  # noqa: PT017, PT018
    else:
        assert is_right(problem), (problem.reading, shown(path))


def shown(path):
    return path.name if path.suffix == ".xlsx" else path.read_text("utf-8")


def random_matrix(rng):
    size = int(rng.integers(3, 10))
    kind = rng.integers(4)
    matrix = rng.integers(1, [10, 100, 900, 100][kind], (size, size)) / [1, 1, 4, 1][kind]
    if kind == 3:  # stops along one road, whose first row looks most like names
        matrix = abs(np.subtract.outer(*[np.arange(size) * float(rng.integers(1, 3))] * 2))
    elif rng.random() < 0.6:
        matrix = np.minimum(matrix, matrix.T)
    np.fill_diagonal(matrix, 0)
    return matrix


def random_names(rng, size):
    return [
        list(rng.permutation(TOWNS)[:size]),
        list(range(size)),
        list(range(1, size + 1)),
        rng.permutation(900)[:size].tolist(),
    ][rng.integers(4)]


def as_spreadsheet(frame, path, rng, **options):
    """With another separator and decimal mark, a title, a margin and Windows line ends."""
    text = frame.to_csv(sep=";", lineterminator="\n", **options).replace(".", ",")
    margin = ";" * rng.integers(2)
    lines = ["Tuesday's round", ""] * rng.integers(2) + text.splitlines()
    path.write_bytes("".join(f"{margin}{line}\r\n" for line in lines).encode("utf-8-sig"))


def save(frame, folder, rng, how, **options):
    path = folder / ("table.xlsx" if how == "workbook" else "table.csv")
    if how == "workbook":
        frame.to_excel(path, startrow=rng.integers(3), startcol=rng.integers(2), **options)
    elif how == "spreadsheet":
        as_spreadsheet(frame, path, rng, **options)
    else:
        frame.to_csv(path, sep={"pandas": ",", "tabs": "\t"}[how], **options)
    return path


@pytest.mark.parametrize("how", ["pandas", "tabs", "spreadsheet", "workbook"])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_matrices(tmp_path, how, index, header):
    rng = np.random.default_rng([len(how), index, header])
    for diagonal in DIAGONALS * (1 if how == "workbook" else ROUNDS):
        matrix = random_matrix(rng)
        names = random_names(rng, len(matrix))
        cells = np.array([[float(x) if x % 1 else int(x) for x in row] for row in matrix], object)
        np.fill_diagonal(cells, diagonal)
        frame = pd.DataFrame(cells, names, names, dtype=object)
        if index and header and rng.random() < 0.5:
            frame = frame.iloc[:, rng.permutation(len(names))].rename_axis("from/to")
        path = save(frame, tmp_path, rng, how, index=index, header=header)
        labels = names if index or header else range(1, len(names) + 1)

        def is_right(problem, matrix=matrix, labels=labels):
            same_names = list(map(str, problem.labels.names)) == list(map(str, labels))
            return same_names and np.array_equal(problem.distances(), matrix)

        if header and not index and len(names) == 3 and {"X", "Y"} <= set(names):
            continue  # these are three stops in the columns x and y
        is_bare = not (index or header)
        has_words = isinstance(names[0], str) and not is_bare
        first_row = matrix[0, 1:].tolist()
        is_plain = is_bare and diagonal in (0, -1, 9999) and first_row != sorted(first_row)
        has_axes = not index and any(set(pair) <= set(names) for pair in AXIS_LIKE)
        may_ask = not (has_words or is_plain) or has_axes or (len(matrix) == 3 and not header)
        check(path, {"layout": "matrix", "header": header}, is_right, may_ask)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("fmt", ["%.18e", "%g", "%8.2f"])
def test_matrices_from_numpy(tmp_path, delimiter, fmt):
    rng = np.random.default_rng([ord(delimiter), len(fmt)])
    for diagonal in [0, -1, np.inf, 9999, np.nan] * ROUNDS:
        matrix = random_matrix(rng)
        cells = matrix.copy()
        np.fill_diagonal(cells, diagonal)
        np.savetxt(path := tmp_path / "table.csv", cells, fmt, delimiter)
        first_row = matrix[0, 1:].tolist()
        check(
            path,
            {"layout": "matrix", "header": False},
            lambda problem, matrix=matrix: np.array_equal(problem.distances(), matrix),
            may_ask=first_row == sorted(first_row) or len(matrix) == 3,
        )


@pytest.mark.parametrize("blank", [0, ""])
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("side", [np.tril, np.triu])
def test_triangles(tmp_path, blank, named, side):
    rng = np.random.default_rng(named)
    for diagonal in (DIAGONALS if named else [0, -1, 9999, "-"]) * ROUNDS:
        matrix = random_matrix(rng)
        matrix = np.minimum(matrix, matrix.T)
        cells = np.where(side(matrix) > 0, matrix.astype(object), blank)
        np.fill_diagonal(cells, diagonal)
        names = TOWNS[: len(matrix)]
        path = save(
            pd.DataFrame(cells, names, names), tmp_path, rng, "pandas", index=named, header=named
        )
        check(
            path,
            {"layout": "matrix", "header": named, "symmetric": True},
            lambda problem, matrix=matrix: np.array_equal(problem.distances(), matrix),
            may_ask=True,
        )


@pytest.mark.parametrize("how", ["pandas", "spreadsheet", "workbook"])
@pytest.mark.parametrize("header", [True, False])
def test_legs(tmp_path, how, header):
    rng = np.random.default_rng([len(how), header])
    for diagonal in [None, *DIAGONALS] * (1 if how == "workbook" else ROUNDS):
        matrix = random_matrix(rng)
        names = random_names(rng, len(matrix))
        once = np.array_equal(matrix, matrix.T) and rng.random() < 0.5
        rows = [
            (names[i], names[j], diagonal if i == j else matrix[i, j])
            for i, j in np.ndindex(matrix.shape)
            if i < j or (i > j and not once) or (i == j and diagonal is not None)
        ]
        frame = pd.DataFrame(rows, columns=["Origin", "Destination", "km"])
        path = save(frame, tmp_path, rng, how, index=header and rng.random() < 0.5, header=header)

        def is_right(problem, matrix=matrix, names=names):
            same_names = problem.labels.names == list(map(str, names))
            return same_names and np.array_equal(problem.distances(), matrix)

        may_ask = not header and not isinstance(names[0], str)
        check(path, {"layout": "legs", "header": header}, is_right, may_ask)


def great_circles(degrees):
    north, east = np.radians(degrees).T
    unit = np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
    return 2 * 6371.0088 * np.arcsin(np.linalg.norm(unit[:, None] - unit, axis=2) / 2)


def stop_columns(points, geographic):
    """Each way to write points: its columns, and whether its headings say all."""
    first, second = points.T
    if not geographic:
        return [({"y": second, "x": first}, True), ({0: first, 1: second}, False)]
    return [
        ({"Lng": second, "Lat": first}, True),
        ({"Y": first, "X": second}, False),
        ({0: first, 1: second}, False),
        ({"lat_long": [f"{a}, {b}" for a, b in points]}, True),
        ({"LngLat": [f"[{b}, {a}]" for a, b in points]}, True),
        ({"WKT": [f"POINT ({b} {a})" for a, b in points]}, True),
        ({"coordinates": [f"({a}, {b})" for a, b in points]}, False),
    ]


@pytest.mark.parametrize("how", ["pandas", "tabs", "workbook"])
@pytest.mark.parametrize("geographic", [True, False])
@pytest.mark.parametrize("named", [True, False])
def test_stops(tmp_path, how, geographic, named):
    rng = np.random.default_rng([len(how), geographic, named])
    for _ in range(1 if how == "workbook" else ROUNDS):
        size = int(rng.integers(3, 10))
        points = rng.integers(0, rng.choice([6, 500]), (size, 2))
        truth = np.linalg.norm(points[:, None] - points, axis=2)
        if geographic:
            points = (rng.uniform([30, -170], [60, 170]) + rng.random((size, 2))).round(4)
            truth = great_circles(points)
        for columns, is_clear in stop_columns(points, geographic):
            frame = pd.DataFrame(({"name": TOWNS[:size]} if named else {}) | columns)
            header = 0 not in columns or (not named and rng.random() < 0.5)
            path = save(
                frame, tmp_path, rng, how, index=header and rng.random() < 0.5, header=header
            )
            settling = {"layout": "stops", "header": header}
            settling["metric"] = "haversine" if geographic else "euclidean"

            def is_right(problem, truth=truth):
                same_names = not named or problem.labels.names == TOWNS[: len(truth)]
                return (
                    same_names
                    and problem.size == len(truth)
                    and np.allclose(problem.distances(), truth)
                )

            check(path, settling, is_right, may_ask=not is_clear)


@pytest.mark.parametrize("kind", ["named", "numbered", "bare", "array", "frame", "legs", "osrm"])
def test_stops_beside_a_matrix(tmp_path, kind):
    rng = np.random.default_rng(len(kind))
    for _ in range(3 * ROUNDS):
        matrix = random_matrix(rng)
        while (np.diff(matrix[0]) > 0).all() or len(matrix) == 3:
            matrix = random_matrix(rng)
        size = len(matrix)
        stops = pd.DataFrame(
            {"name": TOWNS[:size], "parcels": rng.permutation(size) + rng.integers(2)}
        )
        if rng.random() < 0.5:
            stops[["lat", "lon"]] = 50 + rng.random((size, 2))
        times, path = pd.DataFrame(matrix, TOWNS[:size], TOWNS[:size]), tmp_path / "times.csv"
        if kind in ("named", "frame", "legs"):  # a part of the stops, in another order
            stops = stops.sample(size - 1, random_state=rng)
        if kind == "osrm":
            (path := tmp_path / "times.json").write_text(json.dumps({"durations": matrix.tolist()}))
        elif kind == "legs":
            times.rename_axis(index="from", columns="to").stack().rename("s").to_csv(path)
        elif kind == "numbered":
            pd.DataFrame(matrix).to_csv(path)
        else:
            times.to_csv(path, index=kind == "named", header=kind == "named")
        truth = matrix[np.ix_(stops.index, stops.index)]
        check(
            save(stops, tmp_path, rng, "pandas", index=False),
            {"place_column": "name" if kind in ("named", "frame", "legs") else "none"},
            lambda problem, truth=truth: np.array_equal(problem.distances(), truth),
            may_ask=kind == "numbered",
            matrix={"array": matrix, "frame": times}.get(kind, path),
        )
