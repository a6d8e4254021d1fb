"""Scores forecasts as fev-bench does: Hitherto's, Hitherto's with `pretrained`, and Chronos-2's alone.

    python benchmarks/forecasts.py SHARED [TASK ...] [--by hitherto|pretrained|chronos] [--windows N] [--every N]

With no options it runs all three on every window.

A task's windows are the last stretches of its data, each one horizon long. MASE is the mean error over the series' mean
seasonal change before the window, and SQL twice the mean pinball loss at the nine deciles, on the same scale. The
scoring shares no code with Hitherto's own.
"""

import argparse
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import hitherto

DECILES = np.arange(1, 10) / 10
QUANTILES = [f"p{round(100 * level)}" for level in DECILES]
# The number of windows, and the season that scales the errors.
TASKS = {"epf_de": (20, 24), "epf_np": (20, 24), "hospital": (4, 12), "walmart": (1, 1), "carparts": (1, 12)}


def load(shared, name, every=1):
    """The spec and its tables, with one series in `every`."""
    spec = yaml.safe_load((shared / "specs" / f"{name}.yaml").read_text())
    keys = spec["entity"] = list(map(str, np.atleast_1d(spec["entity"])))
    tables = {}
    for table, settings in spec["tables"].items():
        tables[table] = pd.read_csv(shared / "specs" / settings.pop("source"), dtype=dict.fromkeys(keys, str))
        if "time" in tables[table]:
            tables[table]["time"] = pd.to_datetime(tables[table]["time"])
    tables["series"] = tables["series"][tables["series"].groupby(keys).ngroup() % every == 0]
    if name == "carparts":
        spec["predict"]["metric"] = "mase"
    return spec, tables


def by_hitherto(spec, tables, starts, models=None):
    with tempfile.TemporaryDirectory() as folder:
        # From files, since a project that is given frames stores nothing for its next call.
        for name, frame in tables.items():
            frame.to_parquet(source := Path(folder) / f"{name}.parquet")
            spec["tables"][name]["source"] = str(source)
        project = hitherto.load(spec | ({"models": models} if models else {}))
        for start in starts:
            made = project.predict(at=str(start), out=Path(folder) / "out")
            yield made.assign(time=made["time"].dt.tz_localize(None))


def by_pretrained(spec, tables, starts):
    return by_hitherto(spec, tables, starts, ["baseline", "ets", "linear", "boosted", "pretrained"])


def by_chronos(spec, tables, starts):
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    model, keys, horizon = (
        Chronos2Pipeline.from_pretrained("amazon/chronos-2"),
        spec["entity"],
        spec["predict"]["distances"][1],
    )
    series = tables["series"]
    rows = series[keys].drop_duplicates().merge(series["time"].drop_duplicates().sort_values(), how="cross")
    rows = rows.merge(series, how="left")
    rows = rows.merge(tables["plans"], how="left") if "plans" in tables else rows
    rows["item"] = rows.groupby(keys).ngroup()
    names, rows = rows[["item", *keys]].drop_duplicates(), rows.drop(columns=keys)
    rows = rows.astype(dict.fromkeys(rows.columns.drop(["item", "time"]), float))
    for start in starts:
        ahead = rows[rows["time"] >= start].groupby("item").head(horizon).drop(columns="value")
        settings = {"id_column": "item", "timestamp_column": "time", "target": "value", "prediction_length": horizon}
        made = model.predict_df(rows[rows["time"] < start], ahead if "plans" in tables else None, **settings)
        made = made.rename(columns=dict(zip(map(str, DECILES), QUANTILES, strict=True))).merge(names)
        yield made.assign(prediction=made["p50"], lower=made["p10"], upper=made["p90"])


def scores(made, series, keys, start, season):
    wide = series.pivot(index="time", columns=keys, values="value")
    scale = wide[wide.index < start].diff(season).abs().mean().replace(0, np.nan).rename("scale").reset_index()
    wanted = series[series["time"].isin(made["time"])].merge(scale).dropna(subset="scale")
    both = wanted.merge(made, on=[*keys, "time"], validate="1:1")
    assert len(both) == len(wanted), f"{start}: {len(both)} of {len(wanted)} values were forecast"
    errors = both[QUANTILES].rsub(both["value"], axis=0).div(both["scale"], axis=0)
    return {
        "MASE": ((both["value"] - both["prediction"]).abs() / both["scale"]).mean(),
        "SQL": 2 * np.maximum(DECILES * errors, (DECILES - 1) * errors).to_numpy().mean(),
        "80% band covers": both["value"].between(both["lower"], both["upper"]).mean(),
    }


def measure(shared, name, by, windows, every):
    (spec, tables), (count, season) = load(shared, name, every), TASKS[name]
    horizon, times = spec["predict"]["distances"][1], pd.DatetimeIndex(tables["series"]["time"].unique()).sort_values()
    starts, began = times[-min(windows or count, count) * horizon :: horizon], time.process_time()
    made = list(CONTENDERS[by](spec, tables, starts))
    seconds = time.process_time() - began
    found = pd.DataFrame(
        scores(each, tables["series"], spec["entity"], start, season) for each, start in zip(made, starts, strict=True)
    )
    figures = "  ".join(f"{title} {value:.3f}" for title, value in found.mean().items())
    print(f"{name:10}{by:12}{len(starts):3} windows {seconds:6.0f} CPU s  {figures}", flush=True)


CONTENDERS = {"hitherto": by_hitherto, "pretrained": by_pretrained, "chronos": by_chronos}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--by", action="append", choices=CONTENDERS)
    parser.add_argument("--windows", type=int, help="only the last so many")
    parser.add_argument("--every", type=int, default=1, help="only one series in so many")
    given = parser.parse_args()
    if not (given.by or find_spec("chronos")):
        print("Chronos-2 is skipped. Install the extra `pretrained`.")
    for task in given.tasks:
        for contender in given.by or (CONTENDERS if find_spec("chronos") else ["hitherto"]):
            measure(given.shared.resolve(), task, contender, given.windows, given.every)
