"""Computed columns: their values, when they are known, and each role that they can take."""

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.errors import InputError
from promise import assert_promise
from tiny import feature, plain, project, stamp, with_columns

BILLS = {
    "time": "sent",
    "columns": {
        **{"id": "id", "sent": "date", "code": "category", "amount": "number", "paid": "date", "checked": "date"},
        "fee": {"type": "number", "known": "checked"},
    },
}
ROWS = """id,sent,code,amount,paid,checked,fee
    a,2024-01-05,N-1,100,2024-01-15,2024-02-10,1
    a,2024-01-20,S-2,200,2024-03-10,2024-01-25,2
    a,2024-02-01,N-3,,,2024-02-05,4
    b,2024-02-10,N-4,50,2024-02-11,,8"""


def computed(type_, expr, **settings):
    return {"type": type_, "expr": expr, **settings}


def bills(**columns):
    return {"bills": (with_columns(BILLS, **columns), ROWS)}


@pytest.mark.parametrize(
    ("column", "totals"),
    [
        (computed("number", "amount * 2"), [600, 600, 600]),
        (computed("number", "paid - sent"), [10, 10, 60]),
        (computed("number", "fee + (paid - sent)"), [0, 11, 63]),
        (computed("number", "amount", known="checked"), [200, 300, 300]),
        (computed("number", "coalesce(paid - sent, 1000)"), [10, 10, 60]),
    ],
)
def test_a_column_is_known_when_its_latest_input_is(column, totals):
    line, instants = {"of": "bills.x", "agg": "sum"}, ("2024-02-10", "2024-03-10", "2024-03-11")
    assert [feature(bills(x=column), line, at) for at in instants] == totals


def test_a_column_that_waits_for_two_dates_happens_at_the_later():
    assert feature(
        bills(x=computed("number", "fee + (paid - sent)")), {"of": "bills.x", "agg": "days_since"}
    ) == pytest.approx(19, abs=1)


def test_a_computed_date_is_known_before_it_passes_but_not_before_its_inputs():
    tables = bills(due=computed("date", "sent + 2mo"), review=computed("date", "paid + 60d"))
    assert feature(tables, {"of": "bills.due", "agg": "days_until"}) == 4
    assert feature(tables, {"of": "bills.review", "agg": "count", "next": "1y"}) == 1


def test_a_computed_column_filters_and_groups_and_may_be_read_before_it_is_declared():
    tables = bills(north=computed("flag", "region == 'N'"), region=computed("category", "code[0]"))
    assert feature(tables, {"of": "bills.amount", "agg": "sum", "where": "north"}) == 100
    assert feature(tables, {"of": "bills.amount", "agg": "sum", "by": "bills.region"}, ids="b") == 150


def test_a_label_is_unknown_where_its_input_is_missing_or_not_yet_known():
    question = {"kind": "event", "of": "bills.late"}
    kind = project(
        bills(late=computed("flag", "paid - sent > 30d")), predict=question, complete_until="2024-04-01"
    ).kind
    rows = pd.concat([kind.rows(stamp(month)) for month in ("2024-01", "2024-02")])
    assert plain(kind.labels(rows)["label"]) == [0, 1, None, 0]


@pytest.mark.parametrize(
    ("columns", "known"),
    [
        ({"amount": {"type": "number", "known": "2d"}, "y": computed("flag", "amount > 1")}, "2024-01-08"),
        ({"y": computed("flag", "amount > 1", known="2d")}, "2024-01-08"),
        ({"y": computed("number", "fee + (paid - sent)")}, "2024-02-11"),
    ],
)
def test_the_rest_of_an_event_s_row_is_known_with_its_computed_label(columns, known):
    tables, question = bills(**columns), {"kind": "event", "of": "bills.y"}
    instants = pd.Timestamp(known) - pd.Timedelta(minutes=1), known
    first = {"of": "bills.code", "agg": "first"}
    assert [feature(tables, first, at, predict=question) for at in instants] == [None, "N-1"]


def test_a_computed_label_must_say_when_it_is_known_unless_an_input_does():
    with pytest.raises(InputError, match="say when it is known"):
        project(bills(y=computed("flag", "amount > 1")), predict={"kind": "event", "of": "bills.y"})


@pytest.mark.parametrize(("expr", "days"), [("paid + 2d", [17]), ("paid - 2d", [])])
def test_rows_are_made_only_at_the_computed_dates_that_were_known_when_they_came(expr, days):
    question = {"kind": "window", "of": "bills", "at": "bills.call", "horizon": "7d"}
    kind = project(bills(call=computed("date", expr)), predict=question, complete_until="2024-04-01").kind
    assert list(kind.rows(stamp("2024-01-01"))["as_of"].dt.day) == days


CALLS = {
    "time": "at",
    "columns": {
        **{"id": "id", "day": "date", "hhmm": "number"},
        "at": computed("timestamp", "day + minutes(hhmm // 100 * 60 + hhmm % 100)"),
    },
}


def test_a_time_can_be_computed():
    calls, count = (
        {"calls": (CALLS, "id,day,hhmm\na,2024-03-01,930\na,2024-03-01,1415")},
        {"of": "calls", "agg": "count"},
    )
    assert [feature(calls, count, f"2024-03-01 {time}") for time in ("09:30", "09:31", "14:16")] == [0, 1, 2]


def test_a_time_that_is_counted_back_from_a_later_date_is_not_known_before_that_date():
    calls = with_columns(CALLS, at=computed("date", "day - 30d"))
    tables, count = {"calls": (calls, "id,day,hhmm\na,2024-03-15,0")}, {"of": "calls", "agg": "count"}
    assert [feature(tables, count, at) for at in ("2024-03-01", "2024-03-16")] == [0, 1]


def test_a_value_can_be_known_at_a_time_that_is_computed_from_it():
    calls = with_columns(
        CALLS, length={"type": "number", "known": "ended"}, ended=computed("timestamp", "at + minutes(length)")
    )
    tables, total = {"calls": (calls, "id,day,hhmm,length\na,2024-03-01,900,45")}, {"of": "calls.length", "agg": "sum"}
    assert [feature(tables, total, f"2024-03-01 {time}") for time in ("09:45", "09:46")] == [0, 45]
    assert feature(tables, {"of": "calls.ended", "agg": "last"}, "2024-03-01 09:30") is None


def test_a_computed_value_out_of_bounds_is_set_aside_with_its_line():
    table = with_columns(BILLS, double=computed("number", "amount * 2", max=300)) | {"max_bad_share": 1}
    asked = project({"other": (BILLS, ROWS), "bills": (table, ROWS)})
    assert asked.cleaned["bills"].quarantine["reason"].tolist() == [
        '"double" is "400.0", which is above the max of 300'
    ]


def test_a_column_is_sensitive_if_any_input_is():
    tables = bills(
        code={"type": "category", "sensitive": True}, a=computed("category", "code[0]"), b=computed("flag", "a == 'N'")
    )
    with pytest.raises(InputError, match=r"bills\.b is sensitive"):
        feature(tables, {"of": "bills.b", "agg": "last"})


def test_deleting_the_future_changes_no_prediction_made_from_computed_columns():
    chance, size = np.random.default_rng(0), 900

    def after(start, most):
        return start + pd.to_timedelta(chance.integers(0, most, size), unit="D")

    sent = after(pd.Timestamp("2024-01-01"), 150)
    rows = pd.DataFrame({"id": chance.integers(0, 30, size), "sent": sent, "code": chance.choice(["N-1", "S-2"], size)})
    rows = rows.assign(
        amount=chance.random(size), fee=chance.random(size), paid=after(sent, 20), checked=after(sent, 9)
    )
    rows = rows.assign(bill=chance.integers(0, 3 * size, size), entered=after(sent, 3), void=chance.random(size) < 0.05)
    table = with_columns(
        BILLS | {"key": "bill", "recorded": "entered", "deleted": "void"},
        **{
            "bill": "id",
            "entered": "date",
            "void": "flag",
            "late": computed("flag", "paid - sent > 10d"),
        },
        **{"cost": computed("number", "fee * (paid - sent)"), "review": computed("date", "paid + 7d")},
    )
    spec = {
        "name": "bills",
        "entity": "id",
        "tables": {"bills": table},
        "predict": {"kind": "window", "of": "bills.late", "horizon": "7d"},
        "cutoffs": {"score_from": "2024-04", "end": "2024-04", "points": "7d"},
        "features": {
            "cost": {"of": "bills.cost", "agg": ["sum", "last", "days_since"], "window": "30d"},
            "reviews": {"of": "bills.review", "agg": "count", "next": "30d"},
            "open": {"of": "bills", "agg": "count", "where": "cost is missing"},
        },
        "models": ["linear"],
    }
    assert_promise(spec, {"bills": rows.drop_duplicates(["bill", "entered"])}, "2024-04-01")


SPEC = """name: bills
entity: id
tables:
  bills:
    source: bills.csv
    time: sent
    columns:
      id: id
      sent: date
      paid: date
      amount: {type: number, vouched: true}
      x: {type: number, expr: amount * 2}
      y: {type: number, expr: x + 1}
predict: {kind: event, of: bills.amount}
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("amount * 2", "y * 2", r":1[23]: .*\.expr: depends on itself: (x -> y -> x|y -> x -> y)\. Break the circle"),
        ("amount * 2", "amont * 2", r':12: tables\.bills\.columns\.x\.expr: .* Did you mean "amount"'),
        ("amount * 2", "sent + 30", r":12: .* a duration, such as 30d"),
        ("amount * 2", "sent + 30d", r":12: .* gives a date, not a number\. Declare it as date"),
        ("amount * 2", "paid is missing", r":12: .* Write this as a `where`"),
        ("expr: amount * 2", "expr: amount, from: z", r":12: .*x\.from: a column with `expr` is read from nowhere"),
        ("type: number, expr: amount", "expr: amount", r":12: .*x\.type: this setting is required"),
        ("bills.amount}", "bills.amount, given: y}", r':14: predict\.given: "y" is computed from "amount"'),
    ],
)
def test_a_mistake_names_its_line_and_its_fix(tmp_path, old, new, message):
    (path := tmp_path / "bills.yaml").write_text(SPEC.replace(old, new))
    with pytest.raises(InputError, match=message):
        hitherto.load(path)
