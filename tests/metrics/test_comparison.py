import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hitherto.metrics.comparison import compare, overlapping_cutoffs, paired_test, split_holdout, summarise
from hitherto.spec import Spec


def metrics(metric="auc", rows=100, **values):
    months = pd.date_range("2024-01-01", periods=len(next(iter(values.values()))), freq="MS").strftime("%Y-%m-%d")
    frames = [
        pd.DataFrame({"cutoff": months, "model": model, "metric": metric, "value": series, "rows": rows})
        for model, series in values.items()
    ]
    return pd.concat(frames, ignore_index=True)


def spec(predict, **sections):
    return Spec(
        name="x",
        entity="id",
        tables={"t": {"source": "t.csv", "time": "at", "columns": {"at": "date"}}},
        predict={"kind": "window", "of": "t"} | predict,
        **sections,
    )


def test_the_summary_gives_quartiles_and_the_mean_by_period_and_by_row():
    line = summarise(metrics(rows=[10, 10, 10, 10, 60], linear=[0.5, 0.6, 0.7, 0.8, 1.0])).iloc[0]
    assert line[["cutoffs", "rows", "p25", "median", "p75", "mean", "row_weighted_mean"]].tolist() == pytest.approx(
        [5, 100, 0.6, 0.7, 0.8, 0.72, 0.86]
    )


def test_without_overlap_the_test_is_the_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 9))
    expected = stats.ttest_rel(first, second)
    assert paired_test(first - second) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_overlapping_windows_do_not_turn_noise_into_a_difference():
    noise = np.random.default_rng(0).normal(size=(400, 14))
    gaps = noise[:, 2:] + noise[:, 1:-1] + noise[:, :-2]
    assert np.mean([paired_test(row)[2] < 0.05 for row in gaps]) > 0.2
    assert np.mean([paired_test(row, overlap=2)[2] < 0.05 for row in gaps]) < 0.07


@pytest.mark.parametrize(("metric", "sign"), [("auc", 1), ("rmse", -1)])
def test_each_model_meets_the_baseline_and_the_strongest_other_model(metric, sign):
    linear = np.array([0.80, 0.82, 0.79, 0.83])
    boosted = linear + np.array([0.02, -0.02, 0.03, -0.01])
    values = {"baseline": np.full(4, 0.5), "linear": linear, "boosted": boosted, "best": boosted + 0.001}
    found = compare(metrics(metric, **{name: 1 + sign * series for name, series in values.items()}), metric)
    assert [(line.model, line.against, line.wins, line.verdict) for line in found] == [
        ("best", "baseline", 4, "better"),
        ("best", "boosted", 4, "better"),
        ("boosted", "baseline", 4, "better"),
        ("boosted", "linear", 2, "no clear difference"),
        ("linear", "baseline", 4, "better"),
        ("linear", "boosted", 2, "no clear difference"),
    ]


def test_too_few_independent_periods_give_no_interval_and_no_verdict():
    (line,) = compare(metrics(baseline=[0.5] * 3, linear=[0.9, 0.91, 0.92]), "auc", overlap=2)
    assert (line.low, line.p_value, line.verdict, line.wins) == (None, None, "no clear difference", 3)


def test_identical_models_show_no_difference_and_no_scores_show_nothing():
    table = metrics(best=[0.7, 0.8, 0.9], linear=[0.7, 0.8, 0.9])
    assert [(line.p_value, line.verdict) for line in compare(table, "auc")] == [(1, "no clear difference")]
    assert compare(table.iloc[:0], "auc") == []
    assert summarise(table.iloc[:0]).empty


@pytest.mark.parametrize(
    ("predict", "cutoffs", "overlap"),
    [
        ({"horizon": "1mo"}, {}, 0),
        ({"horizon": "31d"}, {}, 0),
        ({"horizon": "3mo"}, {}, 2),
        ({"horizon": "3mo"}, {"every": "3mo"}, 0),
        ({"horizon": "2w"}, {"points": "1w"}, 1),
        ({"horizon": "30d", "at": "t"}, {}, 1),
        ({"kind": "event"}, {}, 0),
        ({"kind": "forecast", "of": "t.v", "distances": [1, 6], "period": "1mo"}, {}, 5),
    ],
)
def test_overlap_follows_from_the_horizon_and_the_step(predict, cutoffs, overlap):
    assert overlapping_cutoffs(spec(predict, cutoffs=cutoffs)) == overlap


def test_cutoffs_whose_labels_reach_into_the_holdout_are_not_compared():
    tested, holdout = split_holdout(metrics(best=range(8)), spec({"horizon": "3mo"}, training={"holdout": "2024-07"}))
    assert tested["cutoff"].max() == "2024-04-01"
    assert holdout["cutoff"].tolist() == ["2024-07-01", "2024-08-01"]
