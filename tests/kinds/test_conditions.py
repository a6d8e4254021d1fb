"""`predict.is`: a yes or no about a window's aggregate."""

import numpy as np
import pandas as pd
import pytest

from hitherto.errors import InputError
from promise import assert_promise
from tiny import SALES, plain, project, with_columns

ROWS = """id,at,amount
    a,2024-01-10,400
    a,2024-02-10,150
    b,2024-01-10,100
    b,2024-02-10,60
    c,2023-11-10,10
    a,2024-03-01,1"""
FEATURES = {"spend": {"of": "sales.amount", "agg": "mean", "window": ["1mo"]}, "half": {"expr": "spend_1mo / 2"}}


def asked(condition, agg="sum"):
    question = {"kind": "window", "of": "sales.amount", "agg": agg, "horizon": "1mo", "is": condition}
    return project({"sales": (SALES, ROWS)}, predict=question, features=FEATURES, complete_until="2024-03-02")


@pytest.mark.parametrize(
    ("condition", "agg", "labels"),
    [
        ("value > 100", "sum", [1, 0, 0]),
        ("value > 100", "mean", [1, 0, None]),
        ("value < half", "sum", [1, 0, None]),
        ("value < coalesce(half, 1) or value == 60", "sum", [1, 1, 1]),
    ],
)
def test_the_label_is_the_condition_and_unknown_where_a_missing_value_leaves_it_open(condition, agg, labels):
    assert plain(asked(condition, agg).labels("2024-02")["label"]) == labels
    assert asked(condition, agg).kind.target == "binary"


def test_a_window_that_has_not_closed_has_no_answer():
    assert asked("value >= 0").labels("2024-03")["label"].isna().all()


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("half > 100", "such as value > 100"),
        ("value + 1", "is no yes or no"),
        ("value < spend_1m", 'Did you mean "spend_1mo"'),
        ("value == 'high'", "compared with text"),
    ],
)
def test_a_mistake_in_a_condition_is_named_with_its_fix(condition, message):
    with pytest.raises(InputError, match=rf"predict\.is: .*{message}"):
        asked(condition)


def test_deleting_the_future_changes_no_prediction_of_a_condition_on_a_feature():
    chance, size = np.random.default_rng(0), 2500
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(chance.integers(0, 24 * 200, size), unit="h")
    rows = pd.DataFrame({"id": chance.integers(0, 60, size), "at": at, "amount": chance.random(size)})
    entered = at + pd.to_timedelta(chance.integers(0, 48, size), unit="h")
    rows = rows.assign(sale=chance.integers(0, 4 * size, size), entered=entered, void=chance.random(size) < 0.05)
    table = SALES | {"key": "sale", "recorded": "entered", "deleted": "void"}
    spec = {
        "name": "sales",
        "entity": "id",
        "tables": {"sales": with_columns(table, sale="id", entered="timestamp", void="flag")},
        "predict": {"kind": "window", "of": "sales.amount", "agg": "sum", "horizon": "1mo", "is": "value < spend"},
        "features": {"spend": {"of": "sales.amount", "agg": "sum", "window": "1mo"}},
        "cutoffs": {"score_from": "2024-06", "end": "2024-06"},
        "models": ["linear"],
    }
    assert_promise(spec, {"sales": rows}, "2024-06-01")
