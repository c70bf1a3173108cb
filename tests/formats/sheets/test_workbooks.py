"""A workbook is read as it is seen: merged cells, hidden rows and sheets, and either calendar."""

import datetime as dt
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from nnopt import InputError, evaluate, read
from nnopt.formats.sheets.workbook import workbook_sheets

STOPS = [
    ["Name", "x", "y", "Weight", "Window"],
    ["Depot", 0, 0, None, None],
    ["A", 3, 4, 30, "9:00-10:00"],
    ["B", 6, 8, 20, None],
    ["C", 0, 9, 10, None],
]
POINTS = [row[1:3] for row in STOPS[1:]]
PLAIN = [row[:3] for row in STOPS]
MATRIX = [[0, 6, 20, 4], [7, 0, 5, 5], [21, 8, 0, 9], [21, 30, 3, 0]]
TIMES = [[None, *"PQRS"], *([name, *row] for name, row in zip("PQRS", MATRIX, strict=True))]


@pytest.fixture
def save(tmp_path):
    def save(rows, merged=(), hidden=(), others=(), name="book.xlsx"):
        book = openpyxl.Workbook()
        for title, state, cells in [*others, ("Today", "visible", rows)]:
            sheet = book.create_sheet(title)
            sheet.sheet_state = state
            for row in cells:
                sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        for number in hidden:
            sheet.row_dimensions[number].hidden = True
        book.save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize("margin", [0, 2])
def test_a_merged_window_holds_for_each_stop(save, margin):
    letter = "EFG"[margin]
    path = save([[None] * margin + row for row in STOPS], [f"{letter}3:{letter}5"])
    problem = read(path, capacity=100, speed=30)
    assert problem.time_windows[1:].tolist() == [[540, 600]] * 3


def test_orders_may_share_a_merged_customer_and_its_coordinates(save):
    problem = read(save(STOPS, ["A3:A4", "B3:B4", "C3:C4"]), capacity=100, speed=30)
    assert problem.labels.names == ["Depot", "A (1)", "A (2)", "C"]
    assert problem.places.points.tolist() == [[0, 0], [3, 4], [3, 4], [0, 9]]


@pytest.mark.parametrize("hidden", [(), (4, 5)])
def test_a_merged_amount_is_not_multiplied(save, hidden):
    path = save(STOPS, ["D3:D5"], hidden)
    with pytest.raises(InputError, match="row 3: '30' under 'Weight' stands in merged cells"):
        read(path, capacity=100, speed=30, hidden_rows=False)


@pytest.mark.parametrize("rows", [TIMES, MATRIX])
def test_merged_cells_in_a_matrix_forbid_no_edge(save, rows):
    merged = ["D3:E3", "B4:B5"] if rows is TIMES else ["C2:D2", "A3:A4"]
    assert read(save(rows, merged)).distances().tolist() == MATRIX


def test_merged_captions_around_a_matrix_are_no_places(save):
    rows = [["Minutes", None, "Destination"], *([None, *row] for row in TIMES)]
    rows[2][0] = "Origin"
    problem = read(save(rows, ["A1:B2", "C1:F1", "A3:A6"]))
    assert (problem.labels.names, problem.distances().tolist()) == (list("PQRS"), MATRIX)


def test_a_merged_origin_holds_for_each_leg(save):
    legs = [["from", "to", "km"], ["P", "Q", 6], [None, "R", None], ["Q", "R", 8]]
    assert read(save(legs, ["A2:A3", "C2:C3"])).distances().tolist() == [
        [0, 6, 6],
        [6, 0, 8],
        [6, 8, 0],
    ]


@pytest.mark.parametrize(
    ("top", "merged"),
    [
        ([["Week 12"], PLAIN[0]], ["A1:C1"]),
        ([[2027], [], PLAIN[0]], ["A1:XFD2"]),
        ([["Name", "Position"], [None, "x", "y"]], ["A1:A2", "B1:C1"]),
        ([PLAIN[0], []], ["A1:A2", "B1:B2", "C1:C2"]),
        ([PLAIN[0], [None, "(km)", "(km)"]], ["A1:A2"]),
    ],
)
def test_merged_titles_and_headings_are_no_data(save, top, merged):
    problem = read(save(top + PLAIN[1:], merged))
    assert problem.labels.names == ["Depot", *"ABC"]
    assert problem.points.tolist() == POINTS


def test_a_heading_over_two_columns_belongs_to_both(save):
    rows = [["Name", "x", "y", "Time window"], [None, None, None, "from", "to"]]
    rows += [["Depot", 0, 0], ["A", 3, 4, "9:00", "10:00"]]
    problem = read(save(rows, ["A1:A2", "B1:B2", "C1:C2", "D1:E1"]), speed=30)
    assert problem.time_windows[1].tolist() == [540, 600]


def test_cells_that_are_merged_only_for_their_size_count_once(save):
    rows = [["Name", None, "x", "y", "Weight"]]
    for name, x, y, weight, _ in STOPS[1:]:
        rows += [[name, None, x, y, weight], []]
    merged = ["A1:B1", "E1:F1"]
    merged += [f"{a}{r}:{b}{r + 1}" for r in (2, 4, 6, 8) for a, b in ("AB", "CC", "DD", "EF")]
    problem = read(save(rows, merged), capacity=60, vehicles=1)
    assert problem.labels.names == ["Depot", *"ABC"]
    assert evaluate(problem, [["A", "B", "C"]]).feasible


def test_what_a_merged_cell_covers_is_not_read(save, tmp_path):
    """LibreOffice keeps the old contents under a merged range."""
    with (
        zipfile.ZipFile(save(PLAIN)) as source,
        zipfile.ZipFile(tmp_path / "kept.xlsx", "w") as copy,
    ):
        merged = b'</sheetData><mergeCells><mergeCell ref="B3:B4"/></mergeCells>'
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</sheetData>", merged))
    assert read(tmp_path / "kept.xlsx").points[:, 0].tolist() == [0, 3, 3, 0]


@pytest.mark.parametrize("is_1904", [True, False])
def test_a_time_past_midnight_is_no_date(tmp_path, is_1904):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    book.active.append([0.75, 1, 1.25, dt.datetime(2027, 1, 4, 9, 30)])
    for cell in book.active[1][:3]:
        cell.number_format = "h:mm"
    book.save(tmp_path / "book.xlsx")
    (sheet,) = workbook_sheets(tmp_path / "book.xlsx")
    assert sheet.rows == [("18:00", "24:00", "30:00", "2027-01-04 09:30:00")]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_sheet_that_is_not_shown_is_no_rival(save, state):
    assert read(save(PLAIN, others=[("Old", state, PLAIN[:4])])).size == 4


def test_a_hidden_sheet_does_not_replace_one_with_odd_headings(save):
    path = save([["Name", "u", "v"], *PLAIN[1:]], others=[("Old", "hidden", PLAIN[:4])])
    with pytest.raises(InputError, match=r"--sheet Today.*hidden 'Old'.*-columns 2,3"):
        read(path)
    assert read(path, sheet="Old").size == 3


def test_a_hidden_sheet_may_hold_the_matrix(save):
    path = save([["Name"], ["S"], ["P"]], others=[("Times", "hidden", TIMES)])
    assert read(path, matrix=path).distances().tolist() == [[0, 21], [4, 0]]


def test_hidden_rows_are_asked_about(save):
    path = save(PLAIN, hidden=[3, 9])
    with pytest.raises(InputError, match=r"1 hidden row, from row 3.*--no-hidden-rows.*--hidden"):
        read(path)
    assert read(path, hidden_rows=True).labels.names == ["Depot", *"ABC"]
    problem = read(path, hidden_rows=False)
    assert problem.labels.names == ["Depot", *"BC"]
    assert "without 1 hidden row" in problem.reading


def test_hidden_rows_of_another_sheet_do_not_matter(save):
    assert read(save(TIMES, hidden=[3], others=[("Stops", "visible", PLAIN)]), sheet="Stops").size


@pytest.mark.parametrize(("rows", "hidden"), [(TIMES, 3), (MATRIX, 2)])
def test_a_hidden_row_of_a_matrix_takes_its_column_along(save, rows, hidden):
    path = save(rows, hidden=[hidden])
    with pytest.raises(InputError, match="--no-hidden-rows"):
        read(path)
    kept = np.array(MATRIX)[np.ix_([0, 2, 3], [0, 2, 3])]
    assert read(path, hidden_rows=False).distances().tolist() == kept.tolist()


@pytest.mark.parametrize("times", [TIMES, MATRIX])
def test_filtered_stops_keep_their_rows_of_a_matrix(save, times):
    stops = save([["Name"], *([name] for name in "PQRS")], hidden=[3])
    problem = read(stops, matrix=save(times, hidden=[4], name="times.xlsx"), hidden_rows=False)
    assert problem.distances()[1].tolist() == [21, 0, 9]


ZIPS, TOWNS = [8010, 8020, 8041, 8055], list("PQRS")


def labelled(first, second, columns=range(4)):
    rows = [
        [None, None, *(first[c] for c in columns)],
        ["Zip", "id", *(second[c] for c in columns)],
    ]
    return rows + [[first[r], second[r], *(MATRIX[r][c] for c in columns)] for r in range(4)]


@pytest.mark.parametrize("columns", [range(4), [2, 0, 3, 1]])
@pytest.mark.parametrize("title", [[], [["Minutes by van"], []]])
@pytest.mark.parametrize("levels", [(ZIPS, [1, 2, 3, 4]), ([0, 1, 2, 3], ZIPS), (ZIPS, TOWNS)])
def test_a_matrix_may_have_two_rows_and_columns_of_labels(save, levels, title, columns):
    problem = read(save(title + labelled(*levels, columns)))
    assert problem.labels.names == list(map(str, ZIPS))
    assert problem.distances().tolist() == MATRIX


@pytest.mark.parametrize("stops", ["order,zip\nx,8041\ny,8010\nz,8041\n", "town\nR\nP\nR\n"])
@pytest.mark.parametrize("kind", ["workbook", "csv", "pandas workbook", "frame"])
def test_stops_are_joined_by_either_label(save, tmp_path, stops, kind):
    index = pd.MultiIndex.from_arrays([ZIPS, TOWNS], names=["zip", "town"])
    matrix = frame = pd.DataFrame(MATRIX, index, index)
    if kind == "workbook":
        matrix = save(labelled(ZIPS, TOWNS))
    elif kind == "csv":
        frame.to_csv(matrix := tmp_path / "times.csv")
    elif kind == "pandas workbook":
        frame.to_excel(matrix := tmp_path / "times.xlsx")
    (tmp_path / "stops.csv").write_text(stops)
    problem = read(tmp_path / "stops.csv", matrix=matrix)
    assert problem.distances().tolist() == [[0, 21, 0], [20, 0, 20], [0, 21, 0]]


def test_labels_that_only_together_tell_places_apart_are_joined(tmp_path):
    index = pd.MultiIndex.from_product([["North", "South"], [1, 2]])
    pd.DataFrame(MATRIX, index, index).to_excel(tmp_path / "times.xlsx")
    problem = read(tmp_path / "times.xlsx")
    assert problem.labels.names == ["North 1", "North 2", "South 1", "South 2"]
    assert problem.distances().tolist() == MATRIX


def test_two_labels_that_contradict_each_other_are_refused(save):
    rows = labelled(ZIPS, [1, 2, 3, 4])
    rows[1][2:4] = 2, 1
    with pytest.raises(InputError, match="a column has '8010', '2', and its row '8010', '1'"):
        read(save(rows))
    with pytest.raises(InputError, match="'Total' in the rows but not the header"):
        read(save([*labelled(ZIPS, TOWNS), ["Total", None, 49, 44, 28, 18]]))


@pytest.mark.parametrize("diagonal", [None, "-"])
@pytest.mark.parametrize("second", [list("PQRST"), [8010, 8020, 8041, 8055, 8063]])
def test_two_labels_over_a_diagonal_without_numbers_are_no_distances(save, second, diagonal):
    matrix = abs(np.arange(5)[:, None] - np.arange(5)).tolist()
    rows = [[None, None, 1, 2, 3, 4, 5], [None, None, *second]]
    rows += [[r + 1, second[r], *(cell or diagonal for cell in matrix[r])] for r in range(5)]
    problem = read(save(rows))
    assert problem.labels.names == list(map(str, second))
    assert problem.distances().tolist() == matrix


@pytest.mark.parametrize(
    "levels", [[[4100, 4112, 4125], [11, 12, 13]], [[8, 8, 9], [4100, 4112, 4125], [7, 3, 5]]]
)
def test_codes_over_an_empty_diagonal_are_asked_about(save, levels):
    matrix = [[0, 12, 20], [12, 0, 10], [20, 10, 0]]
    rows = [[None] * len(levels) + level for level in levels]
    rows += [[level[r] for level in levels] + [c or None for c in matrix[r]] for r in range(3)]
    with pytest.raises(InputError, match=r"header=True.*header=False"):
        read(save(rows))
    problem = read(save(rows), header=True)
    assert problem.labels.names == ["4100", "4112", "4125"]
    assert problem.distances().tolist() == matrix
    assert read(save(rows), header=False).size == len(rows)


def test_a_bare_matrix_may_forbid_its_first_leg(save):
    rows = [[None, None, 1, 2], [None, None, 7, 4], [1, 7, None, 3], [2, 4, 3, None]]
    assert read(save(rows)).size == 4


def test_remarks_beside_two_labels_are_left_out(save):
    remarks = [None, "Note", "yard", None, "gate 2", None]
    rows = [[*row, remark] for row, remark in zip(labelled(ZIPS, TOWNS), remarks, strict=True)]
    problem = read(save(rows))
    assert problem.distances().tolist() == MATRIX
    assert "without 'Note'" in problem.reading


@pytest.mark.parametrize("top", [[], [["Export of Monday"]], [["name", "x", "y"]]])
def test_a_hidden_title_or_header_is_not_asked_about(save, top):
    assert read(save(top + PLAIN, hidden=[1])).points.tolist() == POINTS
    problem = read(save(top + PLAIN, hidden=[1, len(top) + 3]), hidden_rows=False)
    assert problem.labels.names == ["Depot", "B", "C"]
