import numpy as np
import pandas as pd
import pytest

from nnopt import QAP, QUBO, TSP, Coloring, ConstraintModel, InputError, Ising, MaxCut, evaluate

SHUFFLED = pd.Series({"b": 1, "a": 10})
ONLY_A = {"a": 1, "b": 0}


def test_a_series_goes_by_its_index():
    model = ConstraintModel("ab", maximize=SHUFFLED)
    model.limit(SHUFFLED, upper=5)
    verdict = evaluate(model, pd.Series({"b": 0, "a": 1}))
    assert (verdict.objective, verdict.feasible) == (10, False)
    assert evaluate(Ising(SHUFFLED, {("a", "b"): 2}), {"a": 1, "b": -1}).objective == 7


def test_a_colouring_and_an_assignment_go_by_their_index():
    path = Coloring([[0, 1, 0], [1, 0, 1], [0, 1, 0]], labels="abc")
    assert not evaluate(path, pd.Series({"a": 0, "c": 1, "b": 0})).feasible
    plant = QAP([[0, 3], [1, 0]], [[0, 2], [5, 0]], facilities="ab")
    assert evaluate(plant, pd.Series({"b": 0, "a": 1})).objective == 3 * 5 + 1 * 2


def test_a_series_that_only_counts_is_a_list():
    assert evaluate(ConstraintModel("ab", maximize=pd.Series([3, 4])), ONLY_A).objective == 3


def test_an_index_that_counts_goes_by_name_where_the_names_are_its_numbers():
    names, only_0 = [2, 0, 1], {0: 1, 1: 0, 2: 0}
    values = pd.Series([5, 70, 900])
    for objective in values, pd.DataFrame(np.diag(values)):
        assert evaluate(ConstraintModel(names, minimize=objective), only_0).objective == 5
    model = ConstraintModel(names, minimize=[900, 5, 70], bounds=(0, values))
    model.limit(values, upper=4)
    model.limit(values.to_frame().T, upper=4)
    checked = evaluate(model, pd.Series([1, 0, 0]))
    assert (model.high.tolist(), checked.objective) == ([900, 5, 70], 5)
    assert [broken.detail for broken in checked.violations] == ["the sum is 5, above 4"] * 2
    assert Ising(values, np.zeros((3, 3)), labels=names).h.tolist() == [900, 5, 70]
    assert evaluate(QUBO(np.diag([900, 5, 70]), labels=names), pd.Series([1, 0, 0])).objective == 5


def test_a_series_of_limits_goes_by_the_names_of_the_rows():
    model = ConstraintModel(2)
    model.limit(pd.DataFrame(np.eye(2), index=[1, 0]), upper=pd.Series([3, 4]))
    model.limit(np.eye(2), upper=pd.Series({"b": 5, "a": 6}), name=["a", "b"])
    assert model.terms().upper.tolist() == [4, 3, 6, 5]


def test_a_frame_goes_by_its_names():
    frame = pd.DataFrame([[2, 7], [0, 2]], index=["a", "b"], columns=["b", "a"])
    for problem in QUBO(frame), ConstraintModel("ba", minimize=frame):
        assert evaluate(problem, ONLY_A).objective == 7
    assert evaluate(MaxCut(frame), ONLY_A).objective == 2
    assert evaluate(Ising([1, 0], frame), {"a": 1, "b": -1}).objective == 1 + 7 - 4
    assert evaluate(QUBO(frame, labels="xy"), {"x": 1, "y": 0}).objective == 7


def test_a_frame_of_limits_goes_by_its_columns():
    model = ConstraintModel("ab")
    model.limit(SHUFFLED.to_frame().T, upper=5)
    assert not evaluate(model, ONLY_A).feasible


def test_what_could_be_misread_is_refused():
    with pytest.raises(InputError, match="'a' twice"):
        ConstraintModel("ab", maximize=pd.Series([1, 2], index=["a", "a"]))
    with pytest.raises(InputError, match="mask"):
        ConstraintModel(2).exactly(1, of=np.array([True, False]))


WEIGHTS = np.array([[0, 1, 20], [1, 0, 300], [20, 300, 0]])
NAMED = pd.DataFrame(WEIGHTS, list("abc"), list("abc"))
FRAMES = {
    "other case": NAMED[list("cab")].rename(columns=str.upper),
    "spaces": NAMED[list("cab")].rename(columns=" {}".format),
    "first column": NAMED[list("bca")].reset_index(),
    "columns only": NAMED.reset_index(drop=True),
    "rows only": NAMED.set_axis(range(3), axis="columns"),
}


def matrices_by_name(frame, labels=None):
    """What each kind of problem makes of a frame: its names and its matrix."""
    tour = TSP.from_matrix(frame, labels=labels)
    plant = QAP(frame, WEIGHTS, facilities=labels)
    qubo, cut = QUBO(frame, labels=labels), MaxCut(frame, labels=labels)
    ising = Ising(None, frame, labels=labels)
    model = ConstraintModel(labels or "abc", minimize=frame)
    return [
        (tour.labels.names, tour.distances()),
        (plant.facilities, plant.flow),
        (qubo.labels, qubo.q),
        (cut.labels, cut.adjacency),
        (ising.labels, ising.j),
        (model.labels, model.goal.q),
    ]


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_every_problem_aligns_a_frame_alike(frame):
    for names, matrix in matrices_by_name(frame):
        assert (names, matrix.tolist()) == (list("abc"), WEIGHTS.tolist())


def test_labels_that_are_a_frames_names_reorder_it():
    expected = NAMED.loc[list("cab"), list("cab")].to_numpy().tolist()
    for names, matrix in matrices_by_name(NAMED, list("Cab")):
        assert (names, matrix.tolist()) == (list("Cab"), expected)


@pytest.mark.parametrize("build", [QUBO, MaxCut, Coloring, TSP.from_matrix])
def test_names_that_do_not_match_are_never_read_by_position(build):
    with pytest.raises(InputError, match="'c' in the rows but not"):
        build(NAMED.set_axis(list("dab"), axis="columns"))
    with pytest.raises(InputError, match="'d' in the labels but not"):
        build(NAMED, labels="dab")
