"""The tables of a forecast's totals."""

from itertools import islice

import pandas as pd

from hitherto.kinds.forecast.metrics import bias
from hitherto.report import words
from hitherto.report.blocks import Block, DataTable

GROUPS_SHOWN = 500
NOT_KEYS = ["level", "as_of", "distance", "time", "prediction", "lower", "upper", "label"]


def newest_totals(totals: pd.DataFrame | None) -> list[Block]:
    if totals is None:
        return []
    newest = totals[totals["as_of"] == totals["as_of"].max()]
    keys = list(newest.columns.drop(NOT_KEYS))
    rows = [
        [
            level,
            ", ".join(value for value in values if pd.notna(value)),
            *map(words.number, (*own.iloc[0][["prediction", "lower", "upper"]], own["prediction"].sum())),
        ]
        for (level, *values), own in islice(newest.groupby(["level", *keys], sort=False, dropna=False), GROUPS_SHOWN)
    ]
    columns = ["Level", "Group", "First period", "80% from", "to", "All periods together"]
    caption = "Each is the sum of its series' forecasts. Every period is in totals.csv."
    return [DataTable("Totals", caption, columns, rows, [2, 3, 4, 5], searchable=len(rows) > 20)]


def totals_backtest(totals: pd.DataFrame | None) -> list[Block]:
    if totals is None or (scored := totals.dropna(subset="label")).empty:
        return []
    rows = []
    for level, own in scored.groupby("level", sort=False):
        labels, forecasts = own["label"].to_numpy(), own["prediction"].to_numpy()
        wape = abs(forecasts - labels).sum() / (abs(labels).sum() or float("nan"))
        inside = own["label"].between(own["lower"], own["upper"]).mean()
        rows.append([level, f"{len(own):,}", *map(words.percent, (wape, bias(labels, forecasts) / 100, inside))])
    columns = ["Level", "Forecasts", "WAPE", "Bias", "Inside the 80% band"]
    return [DataTable("Totals in the backtest", "Over all scored cutoffs.", columns, rows, [1, 2, 3, 4])]
