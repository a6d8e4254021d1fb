"""The predictions that people act on: those of `best`, ranked, with reasons."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.kinds.base import Fitted, Kind


def of_model(predictions: pd.DataFrame, model: str) -> pd.DataFrame:
    return predictions[predictions["model"] == model].reset_index(drop=True)


def beside_labels(kind: Kind, predictions: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """One cutoff's predictions beside their labels, for the rows whose labels are known."""
    outcomes = [name for name in labels if name not in predictions]
    # Each model's rows are in the labels' order, so no ids need comparing.
    positions = predictions.groupby("model", sort=False, observed=True).cumcount().to_numpy()
    joined = predictions.assign(**{name: labels[name].array.take(positions) for name in outcomes})
    return joined[joined["label"].notna()].reset_index(drop=True)


def ranked(kind: Kind, fitted: Fitted, features: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows of `best` in their own order, each with its `rank` and `reasons`."""
    best = of_model(predictions, "best").drop(columns="model")
    reasons = pd.array(np.asarray(fitted.reasons(kind, features), dtype=object), dtype="str")
    best["reasons"] = reasons.repeat(kind.labels_a_row)
    best.insert(0, "rank", ranks(kind, best, features["as_of"]).to_numpy().repeat(kind.labels_a_row))
    return best


def in_rank_order(predictions: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """The newest point first, where a cutoff has several."""
    order = {"rank": True} if kind.spec.row_table else {"as_of": False, "rank": True}
    return kind.for_people(predictions).sort_values(
        list(order), ascending=list(order.values()), kind="stable", ignore_index=True
    )


def ranks(kind: Kind, best: pd.DataFrame, as_of: pd.Series) -> pd.Series:
    """1 for the likeliest or largest. Events are ranked together, and a population at each of its points."""
    places = pd.Series(np.argsort(np.lexsort(kind.ranking_keys(best))) + 1, index=as_of.index)
    return places if kind.spec.row_table else places.groupby(as_of).rank().astype("int64")


def capacity(kind: Kind, rows: int) -> int:
    """How many of the rows that are ranked together can be acted on."""
    top_k = kind.spec.training.top_k
    return max(round(top_k * rows if top_k < 1 else top_k), 1)


def lists_in(kind: Kind, rows: pd.DataFrame) -> list[NDArray[np.intp]]:
    """The positions of the rows that are ranked together. Rows with no `cutoff` are those of one."""
    if kind.list_column not in rows:
        return [np.arange(len(rows))]
    return list(rows.groupby(kind.list_column).indices.values())


def top_of_lists(kind: Kind, rows: pd.DataFrame) -> pd.DataFrame:
    """Those of the rows whose `rank` is within the capacity of their list."""
    order = rows["rank"].to_numpy()
    tops = [places[np.argsort(order[places])[: capacity(kind, len(places))]] for places in lists_in(kind, rows)]
    return rows.iloc[np.concatenate(tops)] if tops else rows
