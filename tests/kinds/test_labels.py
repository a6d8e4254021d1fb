"""Rows and labels of the `window` and `event` kinds. C is the cutoff 2024-03-01."""

import numpy as np
import pandas as pd
import pytest

from hitherto import InputError
from tiny import SALES, SPELLS, C, plain, project, stamp, with_columns

STAYING = {
    "population": {"of": "staff", "until": "left"},
    "predict": {"kind": "window", "of": "staff.left", "horizon": "1mo"},
}


def labels(asked, month, known_at=None):
    rows = asked.kind.rows(stamp(month))
    return dict(zip(rows["id"], plain(asked.kind.labels(rows, known_at and stamp(known_at))["label"]), strict=True))


def test_a_late_outcome_is_scored_but_not_known_too_soon():
    exits = {"time": "on", "recorded": "entered", "columns": {"id": "id", "on": "date", "entered": "date"}}
    tables = {
        "exits": (exits, "id,on,entered\na,2024-02-20,2024-03-05"),
        "staff": (SPELLS, "id,hired,left\na,2023-01-01,"),
    }
    asked = project(tables, population={"of": "staff"}, complete_until="2024-05-01")
    assert [labels(asked, "2024-02", known_at)["a"] for known_at in (None, C, "2024-04-01")] == [1, 0, 1]


def test_a_rehire_is_neither_missed_nor_doubled():
    tables = {"staff": (SPELLS, "id,hired,left\na,2020-01-06,2023-05-31\na,2024-02-12,")}
    asked = project(tables, **STAYING, complete_until="2024-04-01")
    assert [len(asked.labels(month)) for month in ("2023-05", "2023-06", "2024-02", "2024-03")] == [1, 0, 0, 1]


def test_an_unfinished_window_is_unknown_and_the_newest_cutoff_exists():
    asked = project({"sales": (SALES, "id,at,amount\na,2024-01-05,1\nb,2024-01-05,1\na,2024-03-09,1\na,2024-04-15,1")})
    assert asked.kind.cutoffs[-1] == stamp("2024-04")
    assert (labels(asked, C), labels(asked, "2024-04")) == ({"a": 1, "b": 0}, {"a": None, "b": None})


def test_a_stray_date_does_not_make_stale_data_look_complete():
    exits = [*pd.date_range(end="2019-06-28", periods=60, freq="7D"), pd.Timestamp("2022-01-01")]
    staff = pd.DataFrame({"id": range(len(exits)), "hired": "2015-01-01", "left": exits})
    history = project({"staff": (SPELLS, staff)}, **STAYING).history
    assert history.complete_until == stamp("2019-06-29")
    assert len(history.strays) == 1 and "staff.left has a date on 2022-01-01" in history.strays[0]


def test_dates_after_the_clock_do_not_count_towards_completeness():
    tables = {"staff": (SPELLS, "id,hired,left\na,2024-01-05,2200-01-01\nb,2024-01-06,9999-12-31")}
    assert project(tables, **STAYING).history.complete_until == stamp("2024-01-07")


def test_a_reporting_lag_turns_no_outcome_into_a_zero():
    tables = {"staff": (SPELLS | {"delay": "10d"}, "id,hired,left\na,2023-01-01,2024-02-25")}
    asked = project(tables, **STAYING, complete_until="2024-05-01")
    assert list(asked.labels("2024-03")["id"]) == ["a"]
    assert list(asked.labels("2024-02")["label_known_at"]) == [stamp("2024-03-11")]
    assert [labels(asked, "2024-02", known_at)["a"] for known_at in ("2024-03-10", "2024-03-11")] == [None, 1]


def test_the_newest_training_row_of_june_is_of_march_with_a_horizon_of_three_months():
    predict = {"kind": "window", "of": "sales", "horizon": "3mo"}
    kind = project(
        {"sales": (SALES, "id,at,amount\na,2023-12-05,1")}, predict=predict, complete_until="2025-01-01"
    ).kind
    assert kind.labels(kind.rows_before(stamp("2024-06")), stamp("2024-06")).dropna()["as_of"].max() == stamp(C)


def test_a_gap_and_settling_time_move_the_window_and_its_closing():
    tables = {"sales": (SALES, "id,at,amount\na,2024-02-05,1\na,2024-03-07,2\na,2024-03-08,4\na,2024-03-15,8")}
    predict = {"kind": "window", "of": "sales.amount", "agg": "sum", "gap": "1w", "horizon": "1w", "settle": "2d"}
    row = project(tables, predict=predict, complete_until="2024-04-01").labels("2024-03").iloc[0]
    assert (row["label"], row["label_known_at"]) == (4, stamp("2024-03-17"))


def test_points_step_from_the_cutoff_and_wait_for_the_data():
    tables = {"sales": (SALES, "id,at,amount\na,2024-02-05,1")}
    asked = project(tables, cutoffs={"points": "1w"}, complete_until="2024-03-20")
    assert list(asked.labels("2024-03")["as_of"].dt.day) == [1, 8, 15]


@pytest.mark.parametrize(
    ("population", "members"),
    [
        ({}, "abc"),
        ({"within": "1mo"}, "ab"),
        ({"where": "amount > 0"}, "ac"),
        ({"within": "1mo", "where": "amount > 0"}, "a"),
    ],
)
def test_population(population, members):
    rows = (
        "id,at,amount\na,2024-01-01,0\na,2024-02-05,1\nb,2024-01-01,1\nb,2024-02-05,0\nc,2024-01-01,1\nd,2024-03-01,1"
    )
    assert "".join(labels(project({"sales": (SALES, rows)}, population={"of": "sales"} | population), C)) == members


def test_a_population_that_is_always_empty_is_refused_with_the_cause():
    tables = {
        "sales": (with_columns(SALES, status="category"), "id,at,amount,status\na,2024-01-05,1,on\na,2024-03-05,1,on")
    }
    with pytest.raises(InputError, match=r"no cutoff from 2024-02 to 2024-03 has a row.*status == 'ON'"):
        project(tables, population={"of": "sales", "where": "status == 'ON'"}).backtest()


STAYS = {
    "time": "admitted",
    "key": "stay",
    "columns": {"id": "id", "stay": "id", "admitted": "date", "discharged": "date"},
}


@pytest.mark.parametrize("agg", ["count", "distinct"])
def test_an_event_is_no_part_of_its_own_label(agg):
    rows = (
        "id,stay,admitted,discharged\na,1,2024-03-02,2024-03-02\na,2,2024-03-20,2024-03-25\nb,3,2024-03-02,2024-03-02"
    )
    predict = {"kind": "window", "at": "stays.discharged", "of": "stays.stay", "agg": agg, "horizon": "30d"}
    found = project({"stays": (STAYS, rows)}, predict=predict, complete_until="2024-06-01").labels("2024-03")
    assert dict(zip(found["stay"], found["label"], strict=True)) == {"1": 1, "3": 0, "2": 0}


def test_a_later_date_of_the_same_row_is_an_outcome():
    predict = {"kind": "window", "at": "stays", "of": "stays.discharged", "horizon": "3d"}
    rows = "id,stay,admitted,discharged\na,1,2024-03-02,2024-03-02\nb,2,2024-03-20,2024-03-25"
    assert labels(project({"stays": (STAYS, rows)}, predict=predict, complete_until="2024-06-01"), C) == {
        "a": 1,
        "b": 0,
    }


SCORING = {"kind": "event", "of": "sales.amount"}
SCORED = with_columns(SALES, amount={"type": "number", "vouched": True})


def test_an_event_s_own_outcome_does_not_reach_its_features():
    tables = {"sales": (SCORED, "id,at,amount\na,2024-01-10,90\na,2024-02-10,80\na,2024-03-10,70\na,2024-03-10,60")}
    asked = project(tables, predict=SCORING, features={"x": {"of": "sales.amount", "agg": ["last", "mean", "count"]}})
    rows = asked.features(asked.labels("2024-03"))
    assert rows[["label", "x_last", "x_mean", "x_count"]].to_numpy().tolist() == [[70, 80, 85, 2], [60, 80, 85, 2]]
    assert list(asked.kind.labels(rows.iloc[::-1])["label"]) == [60, 70]


def test_a_scheduled_event_is_a_row_without_a_label():
    asked = project({"sales": (SCORED, "id,at,amount\na,2024-03-01,9\nb,2024-03-20,")}, predict=SCORING)
    assert labels(asked, C) == {"a": 9, "b": None}


def test_a_model_sees_an_event_as_it_was_before_a_correction_or_deletion():
    table = with_columns(SALES, key="id", entered="date", gone="flag") | {
        "key": "key",
        "recorded": "entered",
        "deleted": "gone",
    }
    rows = """id,at,amount,key,entered,gone
        a,2024-02-01,1,1,2024-02-01,0
        a,2024-02-01,2,1,2024-03-10,0
        b,2024-02-01,3,2,2024-02-01,0
        b,2024-02-01,3,2,2024-03-10,1"""
    asked = project({"sales": (table, rows)}, predict=SCORING)
    assert (labels(asked, "2024-02", C), labels(asked, "2024-02")) == ({"a": 1, "b": 3}, {"a": 2, "b": None})


def test_outcomes_that_arrive_sooner_do_not_bias_the_newest_training_rows():
    days = pd.date_range("2023-06-01", "2024-04-30").repeat(2)
    slow = np.arange(len(days)) % 2
    rows = pd.DataFrame(
        {"id": "a", "at": days.date, "amount": slow, "paid": days + pd.to_timedelta(1 + 40 * slow, "D")}
    )
    table = with_columns(SALES, at="date", paid="date", amount={"type": "flag", "known": "paid"})
    kind = project({"sales": (table, rows)}, predict=SCORING).kind
    training = kind.labels(kind.rows_before(stamp(C)), stamp(C)).dropna()
    assert (training["label"].mean(), training["as_of"].max()) == (0.5, stamp("2024-01-19"))


@pytest.mark.parametrize("kind", ["window", "time_to_event"])
def test_a_row_at_an_event_has_a_label_only_while_that_event_stands(kind):
    table = {"time": "at", "columns": {"id": "id", "sale": "id", "at": "date", "entered": "date", "void": "flag"}}
    rows = """id,sale,at,entered,void
        late,1,2024-01-10,2024-03-05,0
        voided,2,2024-01-10,2024-01-10,0
        voided,2,2024-01-10,2024-03-05,1
        moved,3,2024-01-30,2024-01-30,0
        moved,3,2024-02-02,2024-03-05,0"""
    asked = project(
        {"sales": (table | {"key": "sale", "recorded": "entered", "deleted": "void"}, rows)},
        predict={"kind": kind, "at": "sales", "of": "sales", "horizon": "1w"},
        complete_until="2024-06-01",
    ).kind
    january = asked.rows(stamp("2024-01"))
    assert list(asked.labels(january, stamp(C)).dropna(subset="label")["id"]) == ["voided", "moved"]
    assert list(asked.labels(january).dropna(subset="label")["id"]) == ["late"]


def test_a_column_of_a_row_s_own_event_may_be_given_where_later_ones_make_the_label():
    tables = {"sales": (SALES, "id,at,amount\na,2024-01-05,1\na,2024-01-09,2\na,2024-01-20,4")}
    predict = {"kind": "window", "at": "sales", "of": "sales.amount", "agg": "sum", "horizon": "1mo", "given": "amount"}
    assert list(project(tables, predict=predict, complete_until="2024-04-01").labels("2024-01")["label"]) == [6, 4, 0]


@pytest.mark.parametrize("section", ["tables.sales", "predict", "population"])
def test_a_condition_whose_types_do_not_fit_is_named(section):
    def where(place):
        return {"where": "amount == 'high'"} if place == section else {}

    with pytest.raises(InputError, match=rf"^spec: {section}\.where: in .*compared with text"):
        project(
            {"sales": (SALES | where("tables.sales"), "id,at,amount\na,2024-01-05,1\na,2024-03-05,1")},
            predict={"kind": "window", "of": "sales", "horizon": "1mo"} | where("predict"),
            population={"of": "sales"} | where("population"),
        )
