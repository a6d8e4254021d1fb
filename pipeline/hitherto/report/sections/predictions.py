"""The latest predictions, with their reasons."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.learn.reasons import SEPARATOR
from hitherto.report import words
from hitherto.report.blocks import Block, Grid, Section
from hitherto.report.sections import forecast, survival
from hitherto.report.sections.rows import surest
from hitherto.results.results import Results

MAX_LISTED = 5_000
LONGEST_CELL = 300


def latest(results: Results) -> Section | None:
    rows, kind = results.latest, results.project_kind
    if rows.empty:
        return None
    when = f"as of {words.moment(rows['as_of'].max())}"
    if kind.spec.row_table:
        when = f"for the events from {words.moment(rows['as_of'].min())} to {words.moment(rows['as_of'].max())}"
    else:
        rows = rows[rows["as_of"] == rows["as_of"].max()]
    blocks: list[Block] = []
    if results.kind == "forecast":
        blocks += forecast.histories(results, rows)
    blocks.append(_table(kind, forecast.totals(results, rows) if results.kind == "forecast" else rows))
    if results.kind == "time_to_event":
        blocks += survival.curves(results, rows) + survival.unfolding(results)
    return Section("predictions", "Latest predictions", f"From the best model, {when}.", blocks)


def outputs(kind: Kind) -> dict[str, tuple[str, Callable[[Any], str]]]:
    """The columns of a prediction that people read, each with its heading and its format."""
    if kind.target == "duration":
        return {
            "probability": (f"Chance within {words.span(kind.horizon)}", words.percent),
            "prediction": ("Median days", "{:,.0f}".format),
        }
    if kind.target == "binary":
        return {"prediction": ("Chance", words.percent)}
    return {"prediction": ("Prediction", str if kind.target == "multiclass" else words.number)}


def _table(kind: Kind, rows: pd.DataFrame) -> Grid:
    ids: dict[str, tuple[str, Callable[[Any], str]]] = {
        name: (name, str) for name in kind.id_columns if name not in ("as_of", "occurrence")
    }
    if kind.spec.row_table:
        ids["as_of"] = ("When", words.moment)
    figures = outputs(kind)
    if kind.spec.predict.kind == "forecast":
        figures = {"first": ("First period", words.number), "prediction": ("All periods together", words.number)}
    if kind.target == "multiclass":
        rows, figures = rows.assign(chance=surest(rows)), figures | {"chance": ("Chance", words.percent)}
    formats = {"rank": ("Rank", "{:,}".format)} | ids | figures
    shown = rows.head(MAX_LISTED)
    cells = [
        [words.shortened(spell(value), LONGEST_CELL) for value in shown[name]] for name, (_, spell) in formats.items()
    ]
    reasons = [[words.shortened(reason, LONGEST_CELL) for reason in each.split(SEPARATOR)] for each in shown["reasons"]]
    return Grid(
        f"The first {len(shown):,} of {len(rows):,}" if len(rows) > len(shown) else f"All {len(rows):,}, ranked",
        "A reason is what moved the model, which need not be a cause. The full list is in predictions.csv.",
        [*(heading for heading, _ in formats.values()), "Reasons"],
        list(zip(*cells, reasons, strict=True)),
        figures=range(len(formats) - len(figures), len(formats)),
        searchable=True,
    )
