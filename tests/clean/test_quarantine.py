import pandas as pd
import pytest

from hitherto import InputError, load
from hitherto.clean import clean_tables
from hitherto.sources import read_table
from small_tables import cleaned, instant, spec_of

COLUMNS = {
    "id": "id",
    "hired": "date",
    "left": "date",
    "pay": {"type": "number", "min": 0, "vouched": True},
    "reason": {"type": "category", "known": "left", "allowed": ["quit", "fired"]},
}
WORKERS = {"time": "hired", "max_bad_share": 1, "columns": COLUMNS}
LEAVING = {"kind": "window", "of": "t.left", "horizon": "1mo"}
SPELLS = {"of": "t", "until": "left"}
GOOD = {"id": 1, "hired": "2024-01-01", "left": None, "pay": 5, "reason": None}


def workers(*changes):
    return [GOOD, *(GOOD | {"id": 2} | change for change in changes)]


def test_a_bad_row_is_set_aside_with_its_line_and_reason():
    result = cleaned(WORKERS, workers({"pay": -1}, {"id": None}, {"hired": "31/02/2024"}))
    assert result.table.frame["id"].tolist() == ["1"]
    assert result.quarantine["line"].tolist() == [2, 3, 4]
    assert result.quarantine["reason"].str.partition(" (")[0].tolist() == [
        '"pay" is "-1", which is below the min of 0',
        '"id" is empty, but every row needs one',
        '"hired" is "31/02/2024", which is not a date',
    ]
    assert result.notes == [
        't:2: "pay" is "-1", which is below the min of 0. 3 of 4 rows set aside in quarantine/t.csv.'
    ]


def test_the_run_stops_past_one_bad_row_in_twenty():
    table, rows = {"time": "hired", "columns": COLUMNS}, [GOOD] * 19 + [GOOD | {"pay": -1}]
    assert len(cleaned(table, rows).quarantine) == 1
    with pytest.raises(InputError, match=r"t:19: .* 1 of 19 rows are bad, past the limit of 5%.*max_bad_share"):
        cleaned(table, rows[1:])


def test_a_row_stands_until_its_bad_hidden_value_is_revealed():
    result = cleaned(WORKERS, workers({"left": "2024-03-10", "reason": "???"}))
    assert result.table.visible(instant("2024-03-10 23:00"))["id"].tolist() == ["1", "2"]
    assert result.table.visible(instant("2024-03-11"))["id"].tolist() == ["1"]
    assert result.table.frame["reason"].isna().all()
    assert result.quarantine["line"].tolist() == [2]


def test_a_value_that_is_never_revealed_is_not_bad():
    required = COLUMNS | {"left": {"type": "date", "required": True}, "reason": COLUMNS["reason"] | {"required": True}}
    result = cleaned(WORKERS | {"columns": required}, workers({"reason": "???"}))
    assert (len(result.table), result.table.until, len(result.quarantine), result.notes) == (2, None, 0, [])


def test_an_unreadable_hidden_date_is_reported_and_leaves_the_past_alone():
    result = cleaned(WORKERS, workers({"left": "soon"}))
    assert (len(result.table), result.table.until, result.quarantine["left"].tolist()) == (2, None, ["soon"])


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago", "Asia/Tokyo"])
@pytest.mark.parametrize("kind", ["date", "timestamp"])
@pytest.mark.parametrize(
    "none", ["1900-01-01", "1/1/1900", "0001-01-01T00:00:00", "0000-00-00", pd.Timestamp("1899-12-30")]
)
def test_what_programs_write_for_no_date_is_missing_except_as_a_rows_time(none, kind, zone):
    table = WORKERS | {"columns": COLUMNS | {"left": kind}}
    result = cleaned(table, workers({"hired": "1900-01-01", "left": none}), timezone=zone)
    assert (len(result.table), result.table.frame["left"].count(), result.notes) == (2, 0, [])


def test_a_period_that_is_dated_by_its_last_day_is_refused():
    with pytest.raises(InputError, match=r't:1: "hired" is 2024-01-31.* Remove tables\.t\.period'):
        cleaned(WORKERS | {"period": "1mo"}, [GOOD | {"hired": day} for day in ("2024-01-31", "2024-02-29")])


STOPS = {
    "an unreadable outcome": ({"left": "soon"}, {"predict": LEAVING, "population": SPELLS}, "non-event"),
    "an outcome's bad reason": ({"left": "2024-03-10", "reason": "?"}, {"predict": LEAVING}, "non-event"),
    "nobody's outcome": ({"left": "2024-03-10", "id": None}, {"predict": LEAVING, "population": SPELLS}, "non-event"),
    "a second spell": ({"id": 1, "left": "2024-03-10", "pay": -1}, {"predict": LEAVING, "population": SPELLS}, "non-"),
    "an event": ({"pay": -1}, {"predict": LEAVING | {"of": "t"}}, "non-event"),
    "a doubtful filter": ({"pay": "x"}, {"predict": LEAVING | {"of": "t", "where": "pay > 9"}}, "non-event"),
    "a forecast": ({"pay": -1}, {"predict": {"kind": "forecast", "of": "t.pay", "distances": [1, 2]}}, "lower a sum"),
    "an exit": ({"left": "soon"}, {"population": SPELLS}, "keep someone in the population"),
    "a status": ({"pay": -1}, {"population": {"of": "t", "where": "pay > 0"}}, "keep someone in the population"),
}


@pytest.mark.parametrize("case", STOPS)
def test_the_run_stops_rather_than_falsify_a_label(case):
    change, top, danger = STOPS[case]
    with pytest.raises(InputError, match=f"^t:2: .*could .*{danger}"):
        cleaned(WORKERS, workers(change), **top)


GOES_ON = {
    "no outcome": ({"pay": -1}, {"predict": LEAVING}),
    "an entity's only row": ({"left": "2024-03-10", "pay": -1}, {"predict": LEAVING, "population": SPELLS}),
    "not an outcome that counts": ({"hired": "x"}, {"predict": LEAVING | {"of": "t", "where": "pay > 9"}}),
    "an event's own label": ({"pay": -1}, {"predict": {"kind": "event", "of": "t.pay"}}),
}


@pytest.mark.parametrize("case", GOES_ON)
def test_a_bad_row_that_can_falsify_no_label_is_set_aside(case):
    change, top = GOES_ON[case]
    assert cleaned(WORKERS, workers(change), **top).quarantine["line"].tolist() == [2]


def test_an_event_with_a_bad_outcome_is_still_predicted_but_teaches_nothing():
    spec = {"name": "test", "entity": "id", "tables": {"t": WORKERS}, "predict": {"kind": "event", "of": "t.pay"}}
    features = {"earlier": {"of": "t", "agg": ["count", "days_since"]}}
    frame = pd.DataFrame([GOOD, GOOD | {"hired": "2024-01-05", "pay": -1}, GOOD | {"hired": "2024-01-09"}])
    project = load(spec | {"features": features, "cutoffs": {"start": "2024-01"}}, tables={"t": frame})
    labels = project.labels("2024-01")
    assert labels["label"].isna().tolist() == [False, True, False]
    last = project.features(labels[["id", "as_of"]]).iloc[-1]
    assert (last["earlier_count"], last["earlier_days_since"]) == (1, 8)


def test_rows_that_the_tables_filter_leaves_out_stop_nothing():
    table = WORKERS | {"where": "id is not missing", "max_bad_share": 0}
    assert len(cleaned(table, workers({"id": None}), predict=LEAVING | {"of": "t"}).table) == 1


def test_identical_copies_count_once_and_differing_ones_need_a_rule():
    keyed, copies = WORKERS | {"key": "id"}, workers({"id": "1.0"}, {"id": 1, "pay": 6})
    assert len(cleaned(keyed, copies[:2]).table) == 1
    with pytest.raises(InputError, match=r't:3: the key "1" is also at t:1, with "pay" "5" there and "6" here'):
        cleaned(keyed, copies)
    for rule, pay in (("first", 5), ("last", 6)):
        assert cleaned(keyed | {"duplicates": rule}, copies).table.frame["pay"].tolist() == [pay]


def both(spec, **frames):
    return clean_tables(spec, {name: read_table(spec, name, pd.DataFrame(rows)) for name, rows in frames.items()})


def test_ids_that_lost_their_leading_zeros_are_refused():
    spec = spec_of({"static": True, "columns": {"id": "id"}})
    with pytest.raises(InputError, match=r't\.id has "04092" where outcomes\.id has "4092".*leading zeros'):
        both(spec, t={"id": ["04092", "14092"]}, outcomes={"id": [4092, 14092], "day": "2024-01-01"})
    distinct = both(spec, t={"id": ["07", "7"]}, outcomes={"id": [7], "day": "2024-01-01"})
    assert not distinct["t"].notes + distinct["outcomes"].notes
    assert (
        "no id in common"
        in both(spec, t={"id": ["a"]}, outcomes={"id": ["b"], "day": "2024-01-01"})["outcomes"].notes[0]
    )


ORDERS = {
    "time": "day",
    "key": "order",
    "recorded": "entered",
    "max_bad_share": 1,
    "columns": {"order": "id", "id": "id", "day": "date", "entered": "date", "shipped": "date"},
}
REVISIONS = [
    {"order": 5, "id": 1, "day": "2024-01-02", "entered": "2024-03-05", "shipped": "2024-03-07"},
    {"order": 5, "id": 1, "day": "2024-01-10", "entered": "2024-01-20", "shipped": None},
    {"order": 6, "id": 1, "day": "2024-01-10", "entered": "2024-01-10", "shipped": None},
]


def lines_spec(time, **top):
    lines = {"time": time, "max_bad_share": 1, "columns": {"order": {"type": "id", "to": "orders"}}}
    return spec_of(lines, tables={"orders": ORDERS}, **top)


def test_a_child_is_known_with_its_parent_and_later_revisions_change_nothing():
    result = both(lines_spec("orders.day"), t={"order": [5, 9]}, orders=REVISIONS)["t"]
    assert (result.table.written.tolist(), result.table.known.tolist()) == (
        [instant("2024-01-10")],
        [instant("2024-01-21") - 1],
    )
    assert result.quarantine["reason"].tolist() == ['"order" is "9", which no good row of "orders" has']


def test_a_child_waits_for_its_parents_hidden_date():
    result = both(lines_spec("orders.shipped"), t={"order": [5, 6]}, orders=REVISIONS)["t"]
    assert (result.table.known.tolist(), len(result.quarantine)) == ([instant("2024-03-08") - 1], 0)


def test_a_bad_parent_of_outcomes_stops_the_run():
    spec = lines_spec("orders.day", predict=LEAVING | {"of": "t"})
    with pytest.raises(InputError, match=r'orders:1: "id" is empty.*non-event'):
        both(spec, t={"order": [5]}, orders=[REVISIONS[0] | {"id": None}, *REVISIONS])
