"""What drives the model, what was selected and chosen, and how all that changed."""

from collections.abc import Mapping
from itertools import pairwise
from statistics import mean
from typing import Any

import pandas as pd

from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, DataTable, PageSection
from hitherto.report.headline import blend_of
from hitherto.report.views.base import view_of
from hitherto.results import Results

MAX_FEATURES = 12
MAX_SELECTED = 20
MAX_SELECTIONS = 4


def drivers(results: Results) -> PageSection | None:
    if not results.details:
        return None
    blocks: list[Block] = [
        *_importance(results),
        *view_of(results.project_kind).drivers(results),
        *_selections(results),
        _choices(results),
    ]
    lead = "What the best model leans on. A feature can be a good sign of an outcome without causing it."
    return PageSection("drivers", "What drives it", lead, blocks)


def _importance(results: Results) -> list[Chart]:
    shares = pd.DataFrame({key: details.get("importance", {}) for key, details in sorted(results.details.items())})
    if shares.empty:
        return []
    key = shares.columns[-1]
    leading = shares.fillna(0).nlargest(MAX_FEATURES, key)
    leading.index = [results.descriptions.get(name, name) for name in leading.index]
    caption = "Each one's share of how far the features move predictions."
    bars = charts.share_bars(list(leading.index), list(leading[key]))
    found = [Chart(f"The leading features in {words.month(key)}", caption, bars, half=True)]
    if len(shares.columns) > 1:
        figure = _by_fit(leading, "%{z:.1%}")
        found.append(
            Chart("How that changed", "The same shares at each fit. A stronger colour is larger.", figure, half=True)
        )
    return found


def _by_fit(table: pd.DataFrame, hover: str) -> dict[str, Any]:
    return charts.heatmap(table.rename(columns=words.month), hover, charts.axis(type="category", nticks=4, tickangle=0))


def _selections(results: Results) -> list[Chart]:
    kept: dict[str, dict[str, set[str]]] = {}
    for key, details in sorted(results.details.items()):
        for name, columns in details.get("selected", {}).items():
            kept.setdefault(name, {})[key] = set(columns)
    found = []
    for name, by_fit in list(kept.items())[:MAX_SELECTIONS]:
        table = pd.DataFrame({key: dict.fromkeys(sorted(columns), 1.0) for key, columns in by_fit.items()}).fillna(0)
        if table.empty:
            continue
        times = table.sum(axis="columns")
        caption = f"Filled where a column was kept. {len(table):,} were kept at some fit"
        if overlaps := [len(a & b) / len(a | b) for a, b in pairwise(by_fit.values()) if a | b]:
            caption += (
                f", and {(times == len(by_fit)).sum():,} at every one. Two fits in a row shared "
                f"{words.percent(mean(overlaps))} of their columns, on average"
            )
        caption += f". The {MAX_SELECTED} kept most often are shown." if len(table) > MAX_SELECTED else "."
        found.append(
            Chart(f'Selected by "{name}"', caption, _by_fit(table.loc[times.nlargest(MAX_SELECTED).index], "%{z}"))
        )
    return found


def _choices(results: Results) -> DataTable:
    rows = [
        [
            words.month(key),
            f"{details['training']['rows']:,}",
            ", ".join(f"{name} {words.percent(weight)}" for name, weight in blend_of(details).items()),
            [f"{model}: {_settings(values)}" for model, values in details.get("parameters", {}).items()],
        ]
        for key, details in sorted(results.details.items(), reverse=True)
    ]
    columns = ["Fitted", "Training rows", "Best is made of", "Settings found"]
    return DataTable("What was chosen at each fit", "From what was known at the time.", columns, rows, [1], folded=True)


def _settings(values: Mapping[str, Any]) -> str:
    return values.get("rule") or ", ".join(
        f"{name} {f'{value:.3g}' if isinstance(value, float) else value}" for name, value in values.items()
    )
