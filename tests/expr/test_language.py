"""The expression language, on a table of three rows whose last is empty."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitherto.errors import InputError
from hitherto.expr.evaluate import column_from, evaluate_on
from hitherto.spec.expression import Expression
from hitherto.time.calendar import Calendar
from tiny import plain

NEW_YORK = Calendar("America/New_York")


def times(*texts):
    return pd.to_datetime(list(texts), format="mixed").tz_localize(NEW_YORK.zone)


ROWS = pd.DataFrame(
    {
        "n": [90.0, -2.5, None],
        "code": pd.Categorical(["AB-12", "7", None]),
        "due": times("2024-01-31 22:30", "2024-03-09 12:00", None),
        "paid": times("2024-03-10 22:30", "2024-03-09 18:00", None),
    },
    index=[5, 3, 9],
)


def column(text, rows=ROWS):
    return plain(column_from(Expression.parse(text), rows.__getitem__, len(rows), NEW_YORK, {}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n > 15", [1, 0, None]),
        ("not n > 15", [0, 1, None]),
        ("n > 15 or true", [1, 1, 1]),
        ("n > 15 and false", [0, 0, 0]),
        ("n is missing", [0, 0, 1]),
        ("code not in [7, 'x']", [1, 0, None]),
        ("7 == code", [0, 1, None]),
        ("(n > 0) + (n > 1) - (n > 2)", [1, 0, None]),
        ("'late' if n > 15 else 'on time'", ["late", "on time", None]),
        ("n if n > 0 else missing", [90, None, None]),
        ("due if n > 0 else paid", [*times("2024-01-31 22:30", "2024-03-09 18:00"), None]),
        ("n // 60 + floor(n) + ceil(n)", [181, -6, None]),
        ("due + minutes(n)", [*times("2024-02-01 00:00", "2024-03-09 11:57:30"), None]),
        ("due + 1d", [*times("2024-02-01 22:30", "2024-03-10 12:00"), None]),
        ("due + 24h", [*times("2024-02-01 22:30", "2024-03-10 13:00"), None]),
        ("due + 1mo - 1w", [*times("2024-02-22 22:30", "2024-04-02 12:00"), None]),
        ("due + days(n * 1e30)", [None, None, None]),
        ("max(due, paid) - due", [39, 0.25, None]),
        ("paid - due > 30d", [1, 0, None]),
        ("due < '2024-02-01'", [1, 0, None]),
        ("year(due) * 100 + month(due)", [202401, 202403, None]),
        ("weekday(due) * 100 + hour(due)", [322, 612, None]),
        ("date(due)", [*times("2024-01-31", "2024-03-09"), None]),
        ("week_start(paid)", [*times("2024-03-04", "2024-03-04"), None]),
        ("month_start(paid)", [*times("2024-03-01", "2024-03-01"), None]),
        ("lower(code[:2]) + '/' + text(n)", ["ab/90", "7/-2.5", None]),
        ("code[-1]", ["2", "7", None]),
        ("number(code) + length(code)", [None, 8, None]),
        ("contains(code, 'B-') and starts_with(code, 'A') and ends_with(code, '2')", [1, 0, None]),
        ("coalesce(code, '30d')", ["AB-12", "7", "30d"]),
    ],
)
def test_a_column_has_the_values_worked_out_by_hand(text, expected):
    assert column(text) == expected
    assert column(text, ROWS.iloc[:0]) == []
    assert column(text, ROWS.iloc[2:]) == expected[2:]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("n > 15", 0), ("not n > 15", 1), ("not contains(code, 'x')", 1), ("1 if n > 15 else 2", 2), ("n + 1", None)],
)
def test_over_features_a_comparison_with_a_missing_value_is_false(text, expected):
    assert plain(evaluate_on(ROWS, Expression.parse(text), NEW_YORK))[2] == expected


@given(st.datetimes(pd.Timestamp("1990-01-01"), pd.Timestamp("2030-01-01")), st.integers(-40, 40))
def test_adding_months_agrees_with_pandas(time, count):
    rows = pd.DataFrame({"t": [pd.Timestamp(time, tz="UTC")], "n": float(count)})
    moved = column_from(Expression.parse("t + months(n)"), rows.__getitem__, 1, Calendar(), {})
    assert moved[0] == rows["t"][0] + pd.DateOffset(months=count)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("due + 30", "a duration, such as 30d"),
        ("30d + due", "a duration goes after a date"),
        ("paid - due > 1mo", r"paid > due \+ 1mo"),
        ("n if n > 0 else 'none'", "both be numbers, both text or both dates"),
        ("lower(n)", "n is not text"),
        ("hour(code)", "code is not a date"),
        ("contains(code, code)", "not in quotes"),
        ("code > 3", '"code" holds text'),
        ("due > 'soon'", "'soon' is not a date"),
        ("lenght(code)", 'Did you mean "length"'),
        ("min(n)", r"Write min\(any, any\)"),
        ("code[n:]", "whole numbers"),
    ],
)
def test_a_mistake_is_named_with_its_fix(text, message):
    with pytest.raises((InputError, ValueError), match=message):
        column(text)
