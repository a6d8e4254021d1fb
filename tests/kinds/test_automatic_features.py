"""Automatic features are chosen again as history grows, and by what helps forward in time."""

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.kinds.automatic.forward import ForwardTest
from hitherto.kinds.feature_lists import choosing_cutoffs
from promise import assert_promise

START = pd.Timestamp("2024-01-01")
STAFF = {
    "name": "staff",
    "entity": "id",
    "tables": {
        "staff": {"time": "hired", "columns": {"id": "id", "hired": "date", "left": "date"}},
        "tickets": {"time": "day", "columns": {"id": "id", "day": "date"}},
    },
    "population": {"of": "staff", "until": "left"},
    "predict": {"kind": "window", "of": "staff.left", "horizon": "1mo"},
    "cutoffs": {"score_from": "2024-04"},
    "models": ["linear"],
}


@pytest.fixture(scope="module")
def staff():
    """Synthetic staff who raise tickets before they leave. The tickets are kept only from May on."""
    random, count = np.random.default_rng(0), 300
    hired = random.integers(0, 100, count)
    left = hired + random.geometric(1 / 150, count)
    who = np.arange(count).repeat(3)
    day = left[who] - random.integers(1, 60, len(who))
    kept = (day >= np.maximum(121, hired[who])) & (day < 275)

    def dates(days):
        return START + pd.to_timedelta(days, "D")

    return {
        "staff": pd.DataFrame({"id": range(count), "hired": dates(hired), "left": dates(left).where(left < 275)}),
        "tickets": pd.DataFrame({"id": who[kept], "day": dates(day[kept])}),
    }


def reads_tickets(features):
    return any(name.startswith("tickets") for name in features)


def test_a_table_that_starts_late_is_used_from_then_on(staff):
    results = hitherto.load(STAFF, tables=staff).backtest()
    lists = {f"{at:%Y-%m}": reads_tickets(each) for at, each in results.project_kind.feature_lists.items()}
    assert lists.pop("2024-04") is False
    assert min(lists) == "2024-06" and all(lists.values())
    assert results.metrics.query("model == 'best' and metric == 'auc' and cutoff >= '2024-08'")["value"].min() > 0.85


@pytest.mark.parametrize("cutoff", ["2024-05-01", "2024-08-01"])
def test_the_promise_holds_before_and_after_the_features_are_chosen_again(staff, cutoff):
    assert_promise(STAFF | {"cutoffs": {"score_from": "2024-04", "end": "2024-08"}}, staff, cutoff)


def test_a_new_list_rebuilds_no_earlier_partition_and_gives_what_a_fresh_run_does(staff, tmp_path):
    def run(end, out):
        spec = STAFF | {"cutoffs": {"score_from": "2024-04", "end": end}}
        return hitherto.load(spec, tables=staff).backtest(out)

    def built():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("[fp]*/2024-0[1-5]*.parquet")}

    run("2024-05", tmp_path)
    before = built()
    run("2024-08", tmp_path)
    stepwise = run("2024-09", tmp_path)
    assert before and built() == before
    pd.testing.assert_frame_equal(stepwise.predictions, run("2024-09", None).predictions)


@pytest.mark.parametrize("training", [{"refit": "never"}, {"holdout": "2024-05"}])
def test_features_are_chosen_only_where_models_are_fitted_and_an_unused_table_is_named(staff, training):
    project = hitherto.load(STAFF | {"training": training}, tables=staff)
    assert len(choosing_cutoffs(project.kind)) == 1
    assert any('"tickets": it had no rows when they were last chosen' in note for note in project.backtest().notes)


def test_a_steady_history_is_chosen_from_a_few_times():
    days = pd.date_range("2015-01-01", "2024-12-31")
    table = {"time": "day", "columns": {"id": "id", "day": "date"}}
    predict = {"kind": "window", "of": "tickets", "horizon": "1mo"}
    spec = {"name": "steady", "entity": "id", "tables": {"tickets": table}, "predict": predict}
    tickets = pd.DataFrame({"id": np.arange(len(days)) % 50, "day": days})
    kind = hitherto.load(spec | {"cutoffs": {"score_from": "2015-06"}}, tables={"tickets": tickets}).kind
    assert 4 <= len(choosing_cutoffs(kind)) <= 6


def test_time_to_event_keeps_the_useful_column_that_is_declared_last():
    random, count = np.random.default_rng(0), 600
    columns = {f"c{number}": random.normal(size=count) for number in range(30)}
    failed = START + pd.to_timedelta(np.ceil(random.exponential(200 * np.exp(columns["c29"]))), "D")
    machines = pd.DataFrame({"id": range(count), "made": START, "failed": failed.where(failed < "2024-10"), **columns})
    declared = {"id": "id", "made": "date", "failed": "date"} | dict.fromkeys(columns, "number")
    spec = {
        "name": "machines",
        "entity": "id",
        "tables": {"machines": {"time": "made", "columns": declared}},
        "population": {"of": "machines", "until": "failed"},
        "predict": {"kind": "time_to_event", "of": "machines.failed", "horizon": "1mo"},
        "cutoffs": {"score_from": "2024-09"},
        "auto_features": {"budget": 8},
    }
    assert "machines_c29_last" in hitherto.load(spec, tables={"machines": machines}).kind.features


def forward_test(seed, months, season, luck=0.4):
    """Each month has its own luck, which a feature that tells the date can memorise."""
    random = np.random.default_rng(seed)
    day = np.arange(months * 10).repeat(10)
    time = day // 10
    bend, kind = random.normal(size=len(time)), random.choice(list("abc"), len(time))
    label = bend**2 + (kind == "b") + random.normal(0, luck, months)[time] + season * (time % 12 < 3)
    values = {"bend": bend, "kind": pd.Categorical(kind), "noise": random.normal(size=len(time))}
    values |= {"month": time % 12 * 1.0, "clock": time * 1.0}
    outcomes = {"label": label, "weight": 1.0, "as_of": day, "cutoff": time * 10, "ends": day + 1}
    return ForwardTest(pd.DataFrame(values), pd.DataFrame(outcomes))


def test_a_feature_that_only_tells_the_date_stays_out_unless_its_effect_returns():
    def admitted(months, season, luck=0.4):
        return sum("month" not in forward_test(seed, months, season, luck).idle_dates() for seed in range(20))

    assert admitted(4, 0, luck=3) == 0
    assert admitted(20, 0) <= 2
    assert admitted(48, 0) <= 2
    assert admitted(48, 2) >= 18
    assert "clock" in forward_test(0, 48, 2).idle_dates()


def test_categories_and_bent_effects_count_as_relevant_and_noise_does_not():
    relevance = forward_test(0, 24, 0).relevance()
    assert min(relevance["bend"], relevance["kind"]) > 0.001 > relevance["noise"]


def test_the_date_stays_out_while_no_horizon_has_passed(staff):
    predict = {"kind": "time_to_event", "of": "staff.left", "horizon": "1y"}
    spec = STAFF | {"predict": predict, "cutoffs": {"score_from": "2024-09", "points": "1d"}}
    features = hitherto.load(spec, tables=staff).kind.features
    assert reads_tickets(features)
    assert not [name for name in features if name in ("month", "weekday") or name.endswith("everyone")]
