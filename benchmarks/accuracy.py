"""Runs `hitherto run` on each public data set with default settings, and scores the stored `best` and `rule`.

    python benchmarks/accuracy.py SHARED [SPEC ...]

SHARED is the folder that holds data/ and specs/. The scoring here shares no code with Hitherto's own.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from processes import HITHERTO, cost_of
from sklearn.metrics import mean_absolute_error, roc_auc_score, root_mean_squared_error

FORECAST_POINT = "2018-01-01"
LIFE_CAP = 125
SEASONS = {"tourism": 12, "m4_hourly": 24}


def beside_labels(out, model):
    for path in sorted((out / "predictions").glob("*.parquet")):
        predictions, labels = (
            pd.read_parquet(path).query("model == @model"),
            pd.read_parquet(out / "labels" / path.name),
        )
        scored = predictions.merge(labels, on=[name for name in labels if name in predictions]).dropna(subset="label")
        if len(scored):
            yield scored


def mean_over_cutoffs(metric, out, data, model):
    return np.mean([metric(scored["label"], scored["prediction"]) for scored in beside_labels(out, model)])


def pooled(metric, out, data, model):
    scored = pd.concat(beside_labels(out, model))
    return metric(scored["label"], scored["prediction"])


def forecasts(out, model):
    scored = pd.concat(beside_labels(out, model))
    return scored[scored["as_of"] == FORECAST_POINT]


def mase_of(scored, data, name):
    """The competitions' MASE: each series' error over its seasonal naive error before the forecast point."""
    series = pd.read_csv(data / name / "series.csv.gz").set_axis(["series_id", "time", "value"], axis=1)
    past = series[series["time"] < FORECAST_POINT].sort_values("time")
    scale = past.groupby("series_id")["value"].diff(SEASONS[name]).abs().groupby(past["series_id"]).mean()
    return ((scored["prediction"] - scored["label"]).abs().groupby(scored["series_id"]).mean() / scale).mean()


def mase(name, out, data, model):
    return mase_of(forecasts(out, model), data, name)


def coverage(out, data, model):
    scored = forecasts(out, model)
    return scored["label"].between(scored["lower"], scored["upper"]).mean()


def life_left(out, data, model):
    predictions = pd.read_parquet(out / "predictions" / "2024-01-01.parquet")
    scored = predictions[predictions["model"] == model].merge(pd.read_csv(data / "turbofan" / "truth.csv.gz"))
    return root_mean_squared_error(scored["days_left"].clip(upper=LIFE_CAP), scored["expected"].clip(upper=LIFE_CAP))


def auc_at_horizon(out, data, model):
    aucs = []
    for scored in beside_labels(out, model):
        horizon = (scored["as_of"] + pd.DateOffset(months=3) - scored["as_of"]).dt.days
        aucs.append(roc_auc_score((scored["observed"] == 1) & (scored["label"] < horizon), scored["probability"]))
    return np.mean(aucs)


SCORES = {
    "police": {"AUC": partial(mean_over_cutoffs, roc_auc_score)},
    "cdnow": {"AUC": partial(mean_over_cutoffs, roc_auc_score)},
    "cdnow_next_order": {"AUC": auc_at_horizon},
    "receivables": {"AUC": partial(mean_over_cutoffs, roc_auc_score)},
    "wake": {"RMSE": partial(mean_over_cutoffs, root_mean_squared_error)},
    "f1_dnf": {"AUC": partial(pooled, roc_auc_score)},
    "f1_top3": {"AUC": partial(pooled, roc_auc_score)},
    "f1_position": {"MAE": partial(pooled, mean_absolute_error)},
    "tourism": {"MASE": partial(mase, "tourism"), "80% band covers": coverage},
    "m4_hourly": {"MASE": partial(mase, "m4_hourly"), "80% band covers": coverage},
    "turbofan": {"RMSE": life_left},
}


def spec_of(shared, name, folder):
    """The shared spec. `turbofan`'s calendar is artificial, with every failure in 100 days, so it needs `covers`."""
    path = shared / "specs" / f"{name}.yaml"
    if name != "turbofan":
        return path
    spec = yaml.safe_load(path.read_text())
    for table in spec["tables"].values():
        table["source"] = str(path.parent / table["source"])
    spec["tables"]["engines"]["covers"] = {"from": "2022-06", "until": "2024-01"}
    (folder / path.name).write_text(yaml.safe_dump(spec, sort_keys=False))
    return folder / path.name


def measure(shared, name):
    """Prints and returns what a whole run costs, and how it scores."""
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(HITHERTO, "run", spec_of(shared, name, Path(folder)), "--out", folder)
        scores, of_rule = (
            {title: score(Path(folder), shared / "data", model) for title, score in SCORES[name].items()}
            for model in ("best", "rule")
        )
    shown = (f"{title} {value:.4f} (rule {of_rule[title]:.4f})" for title, value in scores.items())
    print(f"{name:18}{cost}  {'  '.join(shown)}", flush=True)
    return cost, scores


if __name__ == "__main__":
    for name in sys.argv[2:] or SCORES:
        measure(Path(sys.argv[1]).resolve(), name)
