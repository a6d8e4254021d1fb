"""The rows that sections draw on, in numbers that keep the report small and quick."""

from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.report import words

MAX_ROWS = 200_000
LONGEST_NAME = 40


def sample(rows: pd.DataFrame) -> pd.DataFrame:
    if len(rows) <= MAX_ROWS:
        return rows
    return rows.iloc[np.sort(np.random.default_rng(0).choice(len(rows), MAX_ROWS, replace=False))]


def places_in_sample(top_k: float, count: int) -> float:
    """A number of places shrinks with the sample of `count` rows, as a share does by itself."""
    return top_k if top_k < 1 else max(1, top_k * min(MAX_ROWS / count, 1))


def basis(count: int) -> str:
    """The sentence that says which of `count` scored rows a figure rests on."""
    if count > MAX_ROWS:
        return f"From a random {MAX_ROWS:,} of the backtest's {count:,} predictions."
    return f"From the backtest's {words.counted(count, 'prediction')}."


def surest(rows: pd.DataFrame) -> pd.Series:
    """The chance of the class that is predicted, among several."""
    return rows.filter(regex=f"^{PROBABILITY_PREFIX}").max(axis="columns")


def entity_names(ids: pd.DataFrame) -> list[str]:
    return words.told_apart([" / ".join(map(str, each)) for each in ids.itertuples(index=False)], LONGEST_NAME)


def cell(value: Any) -> str:
    """A value from a source table."""
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{value:.10g}" if isinstance(value, float) else words.shortened(str(value), 60)
