"""The rows that sections draw on, in numbers that keep the report small and quick."""

from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.report import words
from hitherto.results import Results

MAX_ROWS = 200_000


def sample(rows: pd.DataFrame) -> pd.DataFrame:
    if len(rows) <= MAX_ROWS:
        return rows
    return rows.iloc[np.sort(np.random.default_rng(0).choice(len(rows), MAX_ROWS, replace=False))]


def basis(count: int) -> str:
    """The sentence that says which of `count` scored rows a figure rests on."""
    if count > MAX_ROWS:
        return f"From a random {MAX_ROWS:,} of the backtest's {count:,} predictions."
    return f"From the backtest's {words.counted(count, 'prediction')}."


def surest(rows: pd.DataFrame) -> pd.Series:
    """The chance of the class that is predicted, among several."""
    return rows.filter(regex=f"^{PROBABILITY_PREFIX}").max(axis="columns")


def entity_name(results: Results, row: pd.Series) -> str:
    return words.shortened(" / ".join(str(row[name]) for name in results.project_kind.spec.entity), 40)


def of_entity(results: Results, frame: pd.DataFrame, row: pd.Series) -> pd.DataFrame:
    """The rows of `frame` that are about the same entity as `row`."""
    for name in results.project_kind.spec.entity:
        frame = frame[frame[name] == row[name]]
    return frame


def cell(value: Any) -> str:
    """A value from a source table."""
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{value:.10g}" if isinstance(value, float) else words.shortened(str(value), 60)
