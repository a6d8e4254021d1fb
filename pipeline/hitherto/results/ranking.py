"""The predictions that people act on: those of `best`, ranked, with reasons."""

import numpy as np
import pandas as pd

from hitherto.kinds.base import Fitted, Kind
from hitherto.metrics.metrics import PROBABILITY_PREFIX


def of_model(predictions: pd.DataFrame, model: str) -> pd.DataFrame:
    return predictions[predictions["model"] == model].reset_index(drop=True)


def beside_labels(kind: Kind, predictions: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """One cutoff's predictions beside their labels, for the rows whose labels are known."""
    outcomes = [name for name in labels if name not in predictions]
    if kind.label_id_columns != kind.id_columns:
        joined = predictions.merge(labels[[*kind.label_id_columns, *outcomes]], on=kind.label_id_columns)
    else:
        # Each model's rows are in the labels' order, so no ids need comparing.
        positions = predictions.groupby("model", sort=False, observed=True).cumcount().to_numpy()
        joined = predictions.assign(**{name: labels[name].array.take(positions) for name in outcomes})
    return joined[joined["label"].notna()].reset_index(drop=True)


def ranked(kind: Kind, fitted: Fitted, features: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows of `best` in their own order, each with its `rank` and `reasons`."""
    best = of_model(predictions, "best").drop(columns="model")
    reasons = features[kind.id_columns].assign(reasons=np.asarray(fitted.reasons(kind, features), dtype=object))
    if kind.label_id_columns == kind.id_columns:
        best["reasons"] = reasons["reasons"].astype("str").array
        best.insert(0, "rank", _ranks(kind, best))
        return best
    # A forecast has a row for each distance. Its series are ranked by their total.
    series = best.groupby(kind.id_columns, as_index=False, sort=False)["prediction"].sum()
    series = series[kind.id_columns].assign(rank=_ranks(kind, series)).merge(reasons.astype({"reasons": "str"}))
    return best.merge(series, on=kind.id_columns, how="left")[["rank", *best.columns, "reasons"]]


def in_rank_order(predictions: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """The newest point first, where a cutoff has several. A survival curve's columns are left to the Parquet files."""
    order = {"rank": True} if kind.spec.row_table else {"as_of": False, "rank": True}
    return for_people(predictions).sort_values(
        list(order), ascending=list(order.values()), kind="stable", ignore_index=True
    )


def for_people(predictions: pd.DataFrame) -> pd.DataFrame:
    return predictions[[name for name in predictions if not str(name).startswith("cumulative_hazard_")]]


def _ranks(kind: Kind, rows: pd.DataFrame) -> pd.Series:
    """1 for the likeliest or largest. Events are ranked together, and a population at each of its points."""
    if kind.target == "duration":
        keys = [rows["prediction"], -rows["probability"]]
    elif kind.target == "multiclass":
        keys = [-rows[[name for name in rows if str(name).startswith(PROBABILITY_PREFIX)]].max(axis="columns")]
    else:
        keys = [-rows["prediction"]]
    places = pd.Series(np.argsort(np.lexsort(keys)) + 1, index=rows.index)
    return places if kind.spec.row_table else places.groupby(rows["as_of"]).rank().astype("int64")
