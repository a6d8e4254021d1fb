import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitherto.clean import fingerprint, fingerprints
from small_tables import cleaned, instant

TABLE = {
    "time": "day",
    "recorded": "entered",
    "key": "key",
    "max_bad_share": 1,
    "columns": {
        **dict.fromkeys(("key", "id"), "id"),
        **dict.fromkeys(("day", "entered", "left"), "date"),
        "pay": {"type": "number", "min": 0},
        "note": "text",
        "fine": {"type": "number", "known": "left", "min": 0},
    },
}
DAYS = st.integers(1, 9).map("2024-01-0{}".format)
NUMBERS = st.sampled_from([None, -1, 0, 1, 2])
ROWS = st.fixed_dictionaries(
    {
        **dict.fromkeys(("key", "id"), st.integers(8, 11)),
        **dict.fromkeys(("day", "entered"), DAYS),
        **dict.fromkeys(("pay", "fine"), NUMBERS),
        "left": st.none() | DAYS,
        "note": st.sampled_from([None, "a", "b"]),
    }
)
ROW = {
    "key": 1,
    "id": 1,
    "day": "2024-01-02",
    "entered": "2024-01-03",
    "left": "2024-01-06",
    "pay": 1,
    "note": "a",
    "fine": 1,
}


def print_of(rows, table=TABLE):
    return fingerprint(cleaned(table, rows).table)


@given(st.lists(ROWS, min_size=1, max_size=12), DAYS)
def test_deleting_the_future_changes_neither_the_rows_nor_the_fingerprint(rows, day):
    frame = pd.DataFrame(rows).astype({"left": "str"})
    past = frame[(frame["day"] < day) & (frame["entered"] < day)]
    past = past.assign(**{name: past[name].where(past["left"] < day) for name in ("left", "fine")})
    whole, cut = cleaned(TABLE, frame).table, cleaned(TABLE, past).table
    assert whole.visible(instant(day)).to_csv(index=False) == cut.visible(instant(day)).to_csv(index=False)
    assert fingerprint(whole).before(instant(day)) == fingerprint(cut).before(instant(day))


@pytest.mark.parametrize(
    ("rows", "first_day"),
    [
        ([ROW | {"pay": 2}], 4),
        ([ROW | {"pay": None}], 4),
        ([ROW | {"id": 2}], 4),
        ([ROW | {"note": "b"}], 4),
        ([ROW | {"day": "2024-01-01"}], 4),
        ([ROW | {"fine": 2}], 7),
        ([ROW | {"fine": -1}], 7),
        ([ROW | {"left": "2024-01-05"}], 6),
        ([ROW, ROW | {"entered": "2024-01-08"}], 9),
    ],
)
def test_a_change_shows_from_when_it_is_known_and_no_sooner(rows, first_day):
    old, new = print_of([ROW]), print_of(rows)
    days = {day: instant(f"2024-01-{day}") for day in range(1, 12)}
    assert [day for day, at in days.items() if old.before(at) != new.before(at)] == list(range(first_day, 12))


def test_the_order_of_ties_counts_and_other_order_does_not():
    table, end = {"time": "day", "columns": {"id": "id", "day": "date", "pay": "number"}}, instant("2025")
    tied, apart = [ROW, ROW | {"pay": 2}], [ROW, ROW | {"day": "2024-01-01"}]
    assert print_of(tied, table).before(end) != print_of(tied[::-1], table).before(end)
    assert print_of(apart, table).before(end) == print_of(apart[::-1], table).before(end)


def test_a_stretch_counts_its_own_rows_whatever_the_block_size(monkeypatch):
    rows = [ROW | {"key": key, "entered": f"2024-0{1 + key % 3}-05"} for key in range(10)]
    february = instant("2024-02"), instant("2024-03")
    shown = print_of(rows).between(*february)
    monkeypatch.setattr(fingerprints, "BLOCK", 2)
    assert shown.rows == 3
    assert shown == print_of(rows).between(*february) == print_of(rows[1:]).between(*february)
