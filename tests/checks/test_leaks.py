"""Each leak check passes on honest work, and fails by name on a planted leak."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from hitherto.checks.leaks import feature_verdicts, labels_closed, overwritten_columns
from hitherto.checks.near_perfect import near_perfect_columns
from hitherto.features.query import QueryRows
from tiny import SALES, SPELLS, C, project, stamp, with_columns

LATE_SALE = "id,at,amount,entered\na,2024-02-01,1,2024-02-01\na,2024-02-20,50,2024-03-05"
RECORDED = with_columns(SALES, entered="date") | {"recorded": "entered"}


def verdicts(line):
    kind = project({"sales": (RECORDED, LATE_SALE)}, features={"spend": line}).kind
    return {verdict.check: verdict for verdict in feature_verdicts(kind, kind.rows(stamp(C)))[1]}


def test_honest_features_pass_with_the_latest_time_that_was_read():
    found = verdicts({"of": "sales.amount", "agg": "sum"})
    assert all(verdict.passed for verdict in found.values())
    assert "known at 2024-02-01 23:59:59" in found["known_before_as_of"].message


@pytest.mark.parametrize("agg", ["sum", "median", "last"])
def test_an_engine_that_looks_a_week_late_fails_both_checks(agg, monkeypatch):
    honest = QueryRows.__init__
    monkeypatch.setattr(
        QueryRows, "__init__", lambda self, history, rows, seen=None: honest(self, history, rows, stamp("2024-03-08"))
    )
    for verdict in verdicts({"of": "sales.amount", "agg": agg}).values():
        assert not verdict.passed
        assert all(
            word in verdict.message for word in ('"spend"', "id a", "2024-03-05 23:59:59", "2024-03-01 00:00:00")
        )


def test_replay_sees_a_leak_that_the_timestamps_do_not_show(monkeypatch):
    from hitherto.catalog import aggregations

    centred = replace(
        aggregations.AGGREGATIONS["mean"], compute=lambda window: window.moment("mean") - window.column.mean()
    )
    monkeypatch.setitem(aggregations.AGGREGATIONS, "mean", centred)
    found = verdicts({"of": "sales.amount", "agg": "mean"})
    assert (found["known_before_as_of"].passed, found["replay"].passed) == (True, False)


@pytest.mark.parametrize(("closes", "passed"), [(C, True), ("2024-03-02", False)])
def test_a_training_label_must_have_closed(closes, passed):
    rows = pd.DataFrame({"id": ["a"], "as_of": stamp("2024-02-01"), "label_known_at": stamp(closes)})
    verdict = labels_closed(SimpleNamespace(trained_on=rows), stamp(C))
    assert verdict.passed == passed
    assert passed or all(word in verdict.message for word in ("id a", closes, C))


def staff_with(column, declared):
    rng = np.random.default_rng(0)
    hired = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(500, size=900), "D")
    staff = pd.DataFrame(
        {"id": range(900), "hired": hired, "left": hired + pd.to_timedelta(rng.integers(30, 900, 900), "D")}
    )
    staff["left"] = staff["left"].where(staff["left"] < "2024-04-01")
    staff["extra"] = column(staff, rng)
    asked = project(
        {"staff": (with_columns(SPELLS, extra=declared), staff)},
        population={"of": "staff", "until": "left"},
        predict={"kind": "window", "of": "staff.left", "horizon": "3mo"},
        features={"x": {"of": "staff.extra", "agg": "last"}},
    )
    return overwritten_columns(asked.kind, asked.features(asked.kind.rows_before(stamp(C))), stamp(C))


def days_served(staff, rng):
    return (staff["left"].fillna(pd.Timestamp("2024-04-01")) - staff["hired"]).dt.days


OVERWRITTEN = {
    "a reason for leaving": (
        lambda staff, rng: pd.Series(rng.choice(["quit", "fired"], 900)).where(staff["left"].notna()),
        "category",
    ),
    "a desk that leavers lose": (lambda staff, rng: pd.Series(rng.random(900)).where(staff["left"].isna()), "number"),
    "a status": (
        lambda staff, rng: np.where(staff["left"].isna(), "active", rng.choice(["quit", "fired"], 900)),
        "category",
    ),
    "days served": (days_served, "number"),
    "whole years served": (lambda staff, rng: days_served(staff, rng) // 365, "number"),
    "left early": (lambda staff, rng: days_served(staff, rng) < 200, "flag"),
}
HONEST = {
    "noise": (lambda staff, rng: rng.random(900), "number"),
    "a number given out in order": (lambda staff, rng: staff["hired"].rank(), "number"),
    "the year of hire": (lambda staff, rng: staff["hired"].dt.year, "category"),
    "a strong but imperfect signal": (lambda staff, rng: days_served(staff, rng) + rng.normal(0, 150, 900), "number"),
    "a column that was dropped one day": (
        lambda staff, rng: pd.Series(rng.random(900)).where(staff["hired"] < "2022-02-01"),
        "number",
    ),
}


@pytest.mark.parametrize("name", OVERWRITTEN)
def test_a_column_that_betrays_a_later_date_fails_until_it_is_declared(name):
    column, kind = OVERWRITTEN[name]
    verdict = staff_with(column, kind)
    assert not verdict.passed and "staff.extra" in verdict.message and "`known: left`" in verdict.message
    assert staff_with(column, {"type": kind, "known": "left"}).passed
    assert staff_with(column, {"type": kind, "vouched": True}).passed


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_column_passes(name):
    assert staff_with(*HONEST[name]).passed


@pytest.mark.parametrize("declared", ["number", "category"])
@pytest.mark.parametrize(("vouched", "passed"), [(False, False), (True, True)])
def test_a_column_that_alone_predicts_the_label_fails_until_vouched_for(declared, vouched, passed):
    buys = np.arange(200) % 2
    people = pd.DataFrame({"id": range(200), "at": "2023-12-01", "amount": buys})
    sales = pd.DataFrame({"id": np.flatnonzero(buys), "at": "2024-01-10", "amount": 1})
    asked = project(
        {
            "sales": (SALES, sales),
            "people": (with_columns(SALES, amount={"type": declared, "vouched": vouched}), people),
        },
        features={"tier": {"of": "people.amount", "agg": "last"}},
        complete_until="2024-03-01",
    )
    features = asked.features(asked.kind.rows(stamp("2024-01")))
    assert overwritten_columns(asked.kind, features, stamp(C)).passed == passed
    evidence = " ".join(message for _, message in near_perfect_columns(asked.kind, features, stamp(C)))
    assert ('people.amount alone predicts the label almost perfectly, through "tier"' in evidence) != passed


@pytest.mark.parametrize(("noise", "passed"), [(0, False), (0.02, False), (0.3, True)])
def test_readings_with_their_own_times_are_judged_by_their_strength_alone(noise, passed):
    """Wear that was worked out after the failure makes the same table as a very precise sensor, so both are stopped."""
    rng = np.random.default_rng(0)
    life, start = rng.integers(40, 300, 150), pd.Timestamp("2023-06-01")
    machine, age = np.nonzero(np.arange(300) < life[:, None])
    wear = np.exp((age - life[machine]) / 60) + rng.normal(0, noise, len(age))
    machines = pd.DataFrame({"id": range(150), "hired": start, "left": start + pd.to_timedelta(life, "D")})
    readings = pd.DataFrame({"id": machine, "at": start + pd.to_timedelta(age, "D"), "amount": wear})
    asked = project(
        {"machines": (SPELLS, machines), "readings": (SALES, readings)},
        population={"of": "machines", "until": "left"},
        predict={"kind": "time_to_event", "of": "machines.left", "horizon": "1mo"},
        features={"wear": {"of": "readings.amount", "agg": "last"}},
    )
    verdict = overwritten_columns(asked.kind, asked.features(asked.kind.rows_before(stamp(C))), stamp(C))
    assert verdict.passed == passed
    assert passed or "`vouched: true`" in verdict.message
