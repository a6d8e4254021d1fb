"""How scores moved: why one entity's did, and whose moved most between the last two lists."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.kinds.base import Fitted, Kind
from hitherto.results.backtest import Results
from hitherto.results.ranking import of_model, ranks, top_of_lists

ORDERS = 8
TIME = "as_of"
"""Stands for the row's own time and ids, and for what a model reads by them, such as a series' past."""


@dataclass(frozen=True)
class Move:
    """One entity's score at two times. `from_data` and `from_model` add up to the difference."""

    before: float
    after: float
    between: float
    """What the earlier model makes of the later data."""
    outcome: str | None
    """Among several classes, the one whose chance the score is."""
    features: pd.DataFrame
    """Each changed input's value `before` and `after`, and its `effect`, the largest first. They sum to `from_data`."""

    @property
    def from_data(self) -> float:
        return self.between - self.before

    @property
    def from_model(self) -> float:
        return self.after - self.between


def move_of(kind: Kind, earlier: Fitted, rows: pd.DataFrame, later: Fitted, later_row: pd.DataFrame) -> Move:
    """`rows` are the entity's two rows, with the earlier model's features. `later_row` has the later model's."""
    latest = of_model(later.predict(kind, later_row), "best")
    outcome = str(latest["prediction"].iloc[0]) if kind.target == "multiclass" else None

    def scores(best: pd.DataFrame) -> np.ndarray:
        """A forecast's score is its total. A model gives no chance to a class that it never saw."""
        column = PROBABILITY_PREFIX + outcome if outcome else kind.score_column
        values = best[column].to_numpy(float) if column in best else np.zeros(len(best))
        return np.nansum(values.reshape(-1, kind.labels_a_row), axis=1)

    inputs = [name for name in rows if name not in kind.id_columns]
    changed = [TIME, *(name for name in inputs if rows[name].nunique(dropna=False) > 1)]
    # Shapley values, by sampling: the inputs take their later values one by one, in random orders and their reverses.
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(len(changed)), (ORDERS // 2, 1)), axis=1)
    turns = np.vstack([turns, len(changed) - 1 - turns])
    is_later = (turns[:, None, :] < np.arange(len(changed) + 1)[:, None]).reshape(-1, len(changed))
    mixes, which = np.unique(is_later, axis=0, return_inverse=True)
    sides = pd.DataFrame(mixes.astype(np.intp), columns=changed)
    mixed = pd.DataFrame({name: rows[name].array.take(sides.get(name, sides[TIME]).to_numpy()) for name in rows})
    paths = scores(of_model(earlier.predict(kind, mixed), "best"))[which].reshape(len(turns), -1)
    effects = np.take_along_axis(np.diff(paths, axis=1), turns, axis=1).mean(axis=0)

    before, after = rows[changed].astype(object).to_numpy()
    features = pd.DataFrame({"before": before, "after": after, "effect": effects}, index=changed)
    features = features.sort_values("effect", key=abs, ascending=False, kind="stable")
    return Move(paths[0, 0], scores(latest)[0], paths[0, -1], outcome, features)


def since_last_list(results: Results) -> pd.DataFrame | None:
    """The latest point's predictions, each with its `previous` score and `previous_rank`, and if it `is_newcomer`.

    A newcomer is on the latest list, and was not on the one before. None where there are no two lists to set side by
    side: each event is scored once, and a forecast or a class has no one score.
    """
    kind = results.project_kind
    if kind.spec.row_table or kind.labels_a_row > 1 or kind.target == "multiclass" or results.latest_cutoff is None:
        return None
    best = of_model(results.predictions, "best")
    points = best["as_of"].drop_duplicates().nlargest(2)
    if len(points) < 2:
        return None
    now, then = (best[best["as_of"] == point].reset_index(drop=True) for point in points)
    now, then = (rows.assign(rank=ranks(kind, rows, rows["as_of"])) for rows in (now, then))
    found = results.decisions
    lists = (found.actions, found.previous) if found else (top_of_lists(kind, now), top_of_lists(kind, then))

    def entities(rows: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(rows[kind.spec.entity])

    is_listed, was_listed = (entities(now).isin(entities(listed)) for listed in lists)
    newest = results.latest_in_row_order.drop_duplicates(kind.spec.entity, keep="last")
    earlier, latest = (rows.set_axis(entities(rows)).reindex(entities(now)) for rows in (then, newest))
    return now.assign(
        previous=earlier[kind.score_column].array,
        previous_rank=earlier["rank"].array,
        previous_as_of=points.iloc[1],
        is_newcomer=is_listed & ~was_listed,
        reasons=latest["reasons"].array,
    )
