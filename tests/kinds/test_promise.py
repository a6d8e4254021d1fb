"""Cut the source tables at a cutoff, run again, and the predictions are equal."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import yaml

import hitherto
from hitherto.demos import write_demo
from hitherto.features.describe import as_yaml
from promise import assert_promise


def demo(name, folder, scale, **changes):
    path = write_demo(name, folder, scale)
    spec = yaml.safe_load(path.read_text()) | changes
    with closing(sqlite3.connect(path.with_suffix(".db"))) as database:
        frames = {
            name: pd.read_sql(f"SELECT * FROM {table['table']}", database) for name, table in spec["tables"].items()
        }
    return spec, frames


def test_the_promise_holds_for_the_demo_company_with_its_own_and_automatic_features(tmp_path):
    cutoffs = {"start": "2022-01", "every": "3mo", "score_from": "2023-07", "end": "2024-01"}
    assert_promise(*demo("retention", tmp_path, 0.2, cutoffs=cutoffs, auto_features={"budget": 40}), "2023-10-01")


def test_the_promise_holds_for_a_later_point_and_the_default_score_from(tmp_path):
    cutoffs = {"start": "2024-01", "end": "2024-04", "points": "2w"}
    assert_promise(*demo("collections", tmp_path, 0.2, cutoffs=cutoffs, auto_features=True), "2024-03-01", "2024-03-15")


def test_the_promise_holds_for_an_event_at_its_own_instant(tmp_path):
    cutoffs = {"start": "2021-01", "every": "3mo", "score_from": "2023-01", "end": "2023-07"}
    spec, frames = demo("inspections", tmp_path, 0.2, cutoffs=cutoffs, auto_features={"budget": 40})
    day = hitherto.load(spec, tables=frames).labels("2023-04")["as_of"].median().normalize().tz_localize(None)
    days = pd.to_datetime(frames["inspections"]["date"])
    assert_promise(spec, frames, "2023-04-01", days[days >= day].min())


@pytest.mark.parametrize("name", ["retention", "inspections"])
def test_automatic_features_keep_to_the_budget_and_are_described_and_printable(name, tmp_path):
    spec, frames = demo(name, tmp_path, 0.1, features={}, auto_features={"budget": 25})
    automatic = hitherto.load(spec, tables=frames).kind
    rows = automatic.rows_before(automatic.score_from).tail(2000)
    values = automatic.with_features(rows)
    assert 20 < len(automatic.features) <= 25
    assert all(automatic.descriptions[name] for name in automatic.features)
    printed = hitherto.load(spec | yaml.safe_load(as_yaml(automatic.features)), tables=frames)
    pd.testing.assert_frame_equal(printed.features(rows), values)


@pytest.mark.parametrize("kind", ["window", "time_to_event"])
def test_the_promise_holds_where_the_events_that_make_rows_are_entered_late(kind):
    random, count = np.random.default_rng(0), 300
    day = pd.Timestamp("2023-09-01") + pd.to_timedelta(random.integers(240, size=count), "D")
    entered = day + pd.to_timedelta(random.choice([0, 0, 60], count), "D")
    visits = pd.DataFrame({"id": random.integers(20, size=count), "day": day, "entered": entered})
    # An appointment is known ahead, so the run on the day has a row to predict.
    visits.loc[count] = [0, pd.Timestamp("2024-03-01"), pd.Timestamp("2024-02-01")]
    table = {"time": "day", "recorded": "entered", "ahead": True}
    spec = {
        "name": "visits",
        "entity": "id",
        "tables": {"visits": table | {"columns": {"id": "id", "day": "date", "entered": "date"}}},
        "predict": {"kind": kind, "at": "visits", "of": "visits", "horizon": "2w"},
        "cutoffs": {"score_from": "2024-03", "end": "2024-03"},
        "features": {"visits": {"of": "visits", "agg": "count", "window": "1mo"}},
        "models": ["linear"],
    }
    is_entered_in_time = (visits["day"] != "2024-03-01") | (visits["entered"] < visits["day"])
    assert_promise(spec, {"visits": visits[is_entered_in_time]}, "2024-03-01")
