import pytest

from nnopt.tables.clock import Clock
from nnopt.tables.times import duration_of, on_the_clock, time_of, window_of


def at(hours, minutes=0):
    return 60 * hours + minutes


@pytest.mark.parametrize(
    ("texts", "minutes"),
    [
        (["9:30", "09:30:00", "9.30 am", "9:30AM", "9:30 a.m.", "9h30", "9.30 Uhr"], at(9, 30)),
        (["2:15 PM", "2:15\u202fPM", "14:15", "2.15p", "2:15:00 pm"], at(14, 15)),
        (["2027-01-04 14:15:00", "2027-01-04T14:15Z", "1/4/2027 2:15 PM"], at(14, 15)),
        (["4 Jan 2027 14:15", "Jan 4, 2027, 2:15 PM"], at(14, 15)),
        (["noon", "12 pm", "12:00"], at(12)),
        (["12:30 am", "0:30", "30 min"], 30),
        (["25:10"], at(25, 10)),
    ],
)
def test_a_time_in_every_spelling(texts, minutes):
    assert [time_of(text).value for text in texts] == [minutes] * len(texts)


@pytest.mark.parametrize("text", ["9:75", "13 pm", "0:30 am", "soon", "9:3", "-5", "2027-01-04"])
def test_what_is_no_time(text):
    assert time_of(text) is None


def test_bare_numbers_on_the_clock():
    texts = ["9", "9.3", "9,30", "930", "0930", "1415", "9.05"]
    expected = [at(9), *[at(9, 30)] * 4, at(14, 15), at(9, 5)]
    assert [on_the_clock(time_of(text)).value for text in texts] == expected
    assert [on_the_clock(time_of(text)) for text in ("9.75", "2575", "30", "9.125")] == [None] * 4


@pytest.mark.parametrize(
    ("texts", "window"),
    [
        (["9:00-12:00", "9:00 \u2013 12:00", "9am to noon", "9-12 pm"], [at(9), at(12)]),
        (["from 9:00 until 12:00", "between 9:00 and 12:00", "9:00 bis 12:00"], [at(9), at(12)]),
        (["2-4 pm", "2:00-4:00 PM", "2027-01-04 14:00 - 2027-01-04 16:00"], [at(14), at(16)]),
        (["11-1 pm", "11:00 - 1pm"], [at(11), at(13)]),
        (["after 14:00", "14:00-", "from 2 pm"], [at(14), None]),
        (["before noon", "-12:00", "by 12:00", "until 12:00"], [None, at(12)]),
        (["", "any", "All day"], [None, None]),
    ],
)
def test_a_window_in_every_spelling(texts, window):
    assert [[end and end.value for end in window_of(t)] for t in texts] == [window] * len(texts)


@pytest.mark.parametrize(
    "text", ["9:00", "9-12, 14-17", "9-12am", "morning", "2027-09-12 00:00:00"]
)
def test_what_is_not_one_window(text):
    assert window_of(text) is None


def test_durations():
    texts = [
        "90 min",
        "90m",
        "1:30",
        "01:30:00",
        "1.5 h",
        "1,5 Std.",
        "1h30",
        "1 h 30 min",
        "5400s",
    ]
    assert [duration_of(text).value for text in texts] == [90] * len(texts)
    assert [duration_of(text) for text in ("quick", "10-15 min", "5 kg", "-5")] == [None] * 4


def test_a_clock_shows_minutes_as_they_were_typed():
    assert [Clock().show(t) for t in (569.6, at(25, 10))] == ["09:30", "25:10"]
    assert [Clock().span(t) for t in (12.5, 125)] == ["12.5 min", "2 h 05 min"]
    assert Clock(of_day=False).show(95.54) == "95.5 min"
