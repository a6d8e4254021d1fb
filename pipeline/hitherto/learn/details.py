"""The parts of `Fitted.details` that every kind reports alike."""

from typing import Any

import pandas as pd


def training_details(trained_on: pd.DataFrame, sampled_rows: int) -> dict[str, Any]:
    return {
        "rows": len(trained_on),
        "sampled_rows": sampled_rows,
        "first_as_of": trained_on["as_of"].min().isoformat(),
        "last_as_of": trained_on["as_of"].max().isoformat(),
        "last_label_known_at": trained_on["label_known_at"].max().isoformat(),
    }


def split_details(train: pd.Series, assess: pd.Series) -> dict[str, Any]:
    """An inner split, from the `as_of` of the rows on each side."""
    return {
        f"{side}_{name}": value
        for side, as_of in (("train", train), ("assess", assess))
        for name, value in (("rows", len(as_of)), ("start", as_of.min().isoformat()), ("end", as_of.max().isoformat()))
    }
