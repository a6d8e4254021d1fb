import numpy as np
import pandas as pd
import pytest

import hitherto

NOTHING = (np.nan, np.nan)


def problem(events, *, time="date", table=None, predict=None, left=None, **settings):
    """One customer since 2023, whose events are each a time, or a time and when it was entered."""
    events = [event if isinstance(event, tuple) else (event, event) for event in ["2023-06-01", *events]]
    spec = {
        "name": "orders",
        "entity": "id",
        "complete_until": "2024-06-01",
        "tables": {
            "customers": {"time": "joined", "columns": {"id": "id", "joined": "date", "left": "date"}},
            "orders": {"time": "at", "recorded": "entered", "columns": {"id": "id", "at": time, "entered": time}}
            | (table or {}),
        },
        "population": {"of": "customers", "until": "left"},
        "predict": {"kind": "time_to_event", "of": "orders", "horizon": "1mo"} | (predict or {}),
        "features": {"orders": {"of": "orders", "agg": "count"}},
    } | settings
    frames = {
        "customers": pd.DataFrame({"id": ["a"], "joined": ["2023-01-01"], "left": [left]}),
        "orders": pd.DataFrame(events, columns=["at", "entered"]).assign(id="a"),
    }
    return hitherto.load(spec, tables=frames).kind


def label(kind, known_at, as_of="2024-01"):
    known_at = pd.Timestamp(known_at, tz=kind.spec.timezone)
    (row,) = kind.labels(kind.rows(kind.calendar.cutoff(as_of)), known_at).itertuples()
    assert not row.label_known_at > known_at
    return row.label, row.observed


@pytest.mark.parametrize(
    ("events", "settings", "expected"),
    [
        (["2024-01-01"], {}, (0, 1)),
        (["2024-02-10", "2024-02-20"], {}, (40, 1)),
        (["2024-02-29"], {}, (59, 1)),
        (["2024-03-01"], {}, (60, 0)),
        (["2023-12-31"], {}, (60, 0)),
        ([("2024-02-20", "2024-03-05")], {}, (60, 0)),
        ([("2024-01-05", "2024-03-05"), "2024-02-10"], {}, (40, 1)),
        (["2024-02-25"], {"table": {"delay": "10d"}}, (50, 0)),
        (["2024-02-19"], {"table": {"delay": "10d"}}, (49, 1)),
        (["2024-02-25"], {"predict": {"settle": "10d"}}, (50, 0)),
        (["2024-02-29"], {"table": {"delay": "6h"}}, (59, 0)),
        (["2024-01-05"], {"predict": {"settle": "2mo"}}, NOTHING),
        (["2024-02-01"], {"table": {"period": "1mo"}}, (31, 1)),
        (["2024-02-01"], {"table": {"period": "1mo", "delay": "10d"}}, (31, 0)),
        (["2024-01-02 12:00"], {"time": "timestamp"}, (1.5, 1)),
        (["2024-02-29 20:00"], {"time": "timestamp", "table": {"delay": "6h"}}, (59.75, 0)),
        (["2024-02-10"], {"left": "2024-01-21"}, (20, 0)),
        (["2024-01-21"], {"left": "2024-01-21"}, (20, 1)),
        (["2024-01-21 12:00"], {"left": "2024-01-21", "time": "timestamp"}, (20.5, 1)),
        ([], {"left": "2024-03-10"}, (60, 0)),
        ([], {"left": "2024-01-21", "predict": {"of": "customers.left"}}, (20, 1)),
        ([], {"population": {"of": "orders", "within": "8mo"}}, (60, 0)),
    ],
)
def test_the_label_of_new_years_day_as_the_model_of_march_sees_it(events, settings, expected):
    assert label(problem(events, **settings), "2024-03-01") == pytest.approx(expected, nan_ok=True)


def test_a_late_event_is_censored_until_it_is_recorded():
    kind = problem([("2024-02-20", "2024-03-05")])
    assert [label(kind, day) for day in ("2024-03-01", "2024-04-01")] == [(60, 0), (50, 1)]


def test_nothing_is_watched_beyond_the_end_of_the_data():
    assert label(problem(["2024-07-01"]), "2025-01-01") == (152, 0)


def test_days_are_whole_across_a_clock_change():
    assert label(problem(["2024-04-10"], timezone="America/Chicago"), "2024-05-01", "2024-03") == (40, 1)


def test_an_event_is_no_part_of_its_own_label():
    kind = problem(["2024-01-05", "2024-01-12"], predict={"at": "orders"})
    labels = kind.labels(kind.rows(kind.calendar.cutoff("2024-01")), kind.calendar.cutoff("2024-02"))
    assert labels[["label", "observed"]].to_numpy().tolist() == [[7, 1], [20, 0]]


def test_a_label_is_final_from_the_end_of_its_events_day():
    kind = problem(["2024-01-10"], table={"delay": "2d"})
    assert kind.labels(kind.rows(kind.calendar.cutoff("2024-01")))["label_known_at"].item() == pd.Timestamp(
        "2024-01-13", tz="UTC"
    )
