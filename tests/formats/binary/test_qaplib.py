import pytest

import nnopt

TEXT = "3\n\n0 5 2\n5 0 3\n2 3 0\n\n0 8 15\n8 0 13\n15 13 0\n"


@pytest.fixture
def save(tmp_path):
    def save(text, name="three.dat"):
        (tmp_path / name).write_text(text, newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", ","),
        TEXT.replace("\n", " "),
        "# three rooms\n" + TEXT,
        "3 218\n" + TEXT[1:].replace("\n", " "),
        "3 218 218\n" + TEXT[1:].replace("\n", " "),
    ],
)
def test_a_file_in_any_layout(save, text):
    problem = nnopt.read(save(text))
    assert problem.objective(problem.as_solution([0, 1, 2])) == 2 * (5 * 8 + 2 * 15 + 3 * 13)
    assert problem.labeled(problem.as_solution([2, 0, 1])) == {1: 3, 2: 1, 3: 2}


@pytest.mark.parametrize("name", ["five.qap", "five.dat"])
@pytest.mark.parametrize("header", ["5 50", "5 50 50", "5 -48 50"])
def test_the_header_may_hold_the_optimum_and_the_best_known_cost(save, header, name):
    problem = nnopt.read(save(header + "\n1 1 1 1 1" * 5 + "\n2 2 2 2 2" * 5, name))
    assert nnopt.evaluate(problem, range(5)).objective == 50
    assert "header are not used" in problem.reading


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT[:-3], "18 numbers, but found 17"),
        (TEXT + "1", "18 numbers, but found 19"),
        (TEXT.replace("13\n", "x\n"), "line 8: 'x' is not"),
        ("99999999" + TEXT[1:], "1 to 5,000 facilities"),
    ],
)
def test_a_damaged_file_is_refused(save, text, cause):
    with pytest.raises(nnopt.InputError, match=cause):
        nnopt.read(save(text))


@pytest.mark.parametrize(
    "text",
    [
        " 3 250\n3 1\n2\n",
        "3,1,2",
        "2 0 1",
        "location,note,facility\n1,,2\n3,,1\n2,,3",
        "plan\nFacility;Location\n2;1\n1;3\n3;2\n",
    ],
)
def test_solutions_as_people_write_them(save, text):
    assert nnopt.read_solution(nnopt.read(save(TEXT)), save(text, "a.sln")).tolist() == [2, 0, 1]


@pytest.mark.parametrize("text", ["1 2", "1 2 4", "1 2 2.5", "facility,location\n1,1\n2,2\n3,9"])
def test_bad_solutions_are_refused(save, text):
    with pytest.raises(nnopt.InputError, match=r"a\.sln"):
        nnopt.read_solution(nnopt.read(save(TEXT)), save(text, "a.sln"))


@pytest.mark.parametrize("name", ["a.sln", "a.csv", "a.tsv", "a.xlsx", "a.json"])
def test_a_solution_comes_back(save, tmp_path, name):
    plain = nnopt.read(save(TEXT))
    problem = nnopt.QAP(plain.flow, plain.distance, locations=["=hall", "b, c", "é"])
    nnopt.write_solution(problem, [2, 0, 1], tmp_path / name)
    assert nnopt.read_solution(problem, tmp_path / name).tolist() == [2, 0, 1]


def test_the_published_solutions_have_their_stated_costs(data):
    paths = sorted(data.glob("qaplib/*.sln"))
    assert paths
    for path in paths:
        problem = nnopt.read(path.with_suffix(".dat"))
        checked = nnopt.evaluate(problem, nnopt.read_solution(problem, path))
        assert checked.objective == int(path.read_text().split()[1])
        assert 0 <= checked.gap_percent < 0.1


@pytest.mark.parametrize("diagonal", [0, 999])
def test_a_bare_matrix_is_no_qap(save, diagonal):
    text = "d 3 5 4\n3 d 4 5\n5 4 d 3\n4 5 3 d\n".replace("d", str(diagonal))
    assert nnopt.evaluate(nnopt.read(save(text)), range(4)).objective == 14
