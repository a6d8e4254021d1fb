"""A column can be known some time after its row, and an event's label must say when it is."""

import numpy as np
import pandas as pd
import pytest

from hitherto.errors import InputError
from promise import assert_promise
from tiny import SALES, feature, plain, project, stamp, with_columns

LAGGED = with_columns(SALES, amount={"type": "number", "known": "12h"})
EVENT = {"kind": "event", "of": "sales.amount"}


@pytest.mark.parametrize(("at", "total"), [("2024-03-01 08:00", 1), ("2024-03-01 08:01", 11)])
def test_a_value_is_seen_strictly_after_its_lag_though_its_row_is_seen_at_once(at, total):
    tables = {"sales": (LAGGED, "id,at,amount\na,2024-02-01 10:00,1\na,2024-02-29 20:00,10")}
    assert feature(tables, {"of": "sales.amount", "agg": "sum"}, at) == total
    assert feature(tables, {"of": "sales", "agg": "count"}, at) == 2


@pytest.mark.parametrize("lag", ["12h", "3d", "1mo"])
@pytest.mark.parametrize("time", ["timestamp", "date"])
def test_a_lag_is_the_tables_delay_for_one_column(lag, time):
    random = np.random.default_rng(0)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 24 * 120, 400), "h")
    sales = pd.DataFrame({"id": random.choice(list("abc"), 400), "at": times, "amount": random.integers(1, 9, 400)})
    sales["at"] = times.floor("D") if time == "date" else times
    lines = {agg: {"of": "sales.amount", "agg": agg, "window": "6w"} for agg in ("sum", "last", "slope", "count")}
    lines["large"] = {"of": "sales", "agg": "count", "where": "amount > 4"}
    rows = pd.DataFrame({"id": random.choice(list("abc"), 200), "as_of": times[:200] + pd.Timedelta("12h")})
    delayed = with_columns(SALES, at=time) | {"delay": lag}
    lagged = with_columns(SALES, at=time, amount={"type": "number", "known": lag})
    expected, found = (project({"sales": (table, sales)}, features=lines).features(rows) for table in (delayed, lagged))
    pd.testing.assert_frame_equal(found, expected)


def test_a_windows_label_waits_for_a_lagged_outcome():
    table = with_columns(SALES, amount={"type": "number", "known": "3d"})
    question = {"kind": "window", "of": "sales.amount", "agg": "sum", "horizon": "1mo"}
    sales = "id,at,amount\na,2024-01-05,1\na,2024-02-29 10:00,10\na,2024-04-01,100"
    kind = project({"sales": (table, sales)}, predict=question).kind
    rows = kind.rows(stamp("2024-02-01"))
    assert [plain(kind.labels(rows, stamp(day))["label"]) for day in ("2024-03-02", "2024-03-04")] == [[None], [10]]


def test_a_rows_own_lagged_value_is_not_among_its_outcomes():
    question = {"kind": "window", "at": "sales", "of": "sales.amount", "agg": "sum", "horizon": "1mo"}
    tables = {"sales": (LAGGED, "id,at,amount\na,2024-01-05 10:00,1\na,2024-01-09 10:00,2")}
    assert list(project(tables, predict=question, complete_until="2024-04-01").labels("2024-01")["label"]) == [2, 0]


def test_an_events_label_that_does_not_say_when_it_is_known_is_refused_with_the_choices():
    with pytest.raises(
        InputError, match=r"sales.columns.amount.*`known: paid`.*`known: 12h`.*`vouched: true`.*`delay`"
    ):
        project({"sales": (with_columns(SALES, paid="date"), "id,at,amount,paid")}, predict=EVENT)


@pytest.mark.parametrize(
    "table",
    [
        LAGGED,
        with_columns(SALES, amount={"type": "number", "vouched": True}),
        with_columns(SALES, amount={"type": "number", "known": "paid"}, paid="date"),
        with_columns(SALES, paid="date") | {"recorded": "paid"},
        SALES | {"delay": "1d"},
    ],
)
def test_any_one_way_of_saying_it_is_enough(table):
    sales = "id,at,amount,paid\na,2024-01-05 10:00,7,2024-01-06\na,2024-03-01,1,2024-03-01"
    kind = project({"sales": (table, sales)}, predict=EVENT).kind
    assert plain(kind.labels(kind.rows(stamp("2024-01-01")))["label"]) == [7]


@pytest.mark.parametrize(
    ("declared", "given", "seen"),
    [("number", [], None), ("number", ["fee"], 5), ({"type": "number", "vouched": True}, [], 5)],
)
def test_the_rest_of_an_events_row_is_known_with_its_label_unless_it_says_otherwise(declared, given, seen):
    tables = {"sales": (with_columns(LAGGED, fee=declared), "id,at,amount,fee\na,2024-02-29 20:00,10,5")}
    assert feature(tables, {"of": "sales.fee", "agg": "last"}, predict=EVENT | {"given": given}) == seen


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (with_columns(SALES, amount={"type": "number", "known": "12m"}), "12min"),
        ({"static": True, "columns": {"id": "id", "amount": {"type": "number", "known": "1d"}}}, "no time to count"),
    ],
)
def test_a_lag_that_cannot_be_meant_is_refused(table, words):
    with pytest.raises(InputError, match=words):
        project({"sales": (SALES, "id,at,amount"), "other": (table, "id,at,amount")})


def test_deleting_what_was_not_yet_known_changes_no_prediction_of_an_event():
    random, times = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-03-20", freq="3h")
    sales = pd.DataFrame({"id": random.choice(list("abc"), len(times)), "at": times})
    sales["amount"], sales["fee"] = random.normal(size=(2, len(times))).cumsum(axis=1)
    spec = {
        "name": "lagged",
        "entity": "id",
        "tables": {"sales": with_columns(LAGGED, fee="number")},
        "predict": EVENT,
        "cutoffs": {"score_from": "2024-03"},
        "features": {name: {"of": f"sales.{name}", "agg": "last", "by": "everyone"} for name in ("amount", "fee")},
        "models": ["linear"],
    }
    assert_promise(spec, {"sales": sales}, "2024-03-01")
