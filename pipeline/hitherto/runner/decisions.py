"""Collects what `act` makes of the partitions that are current."""

import numpy as np
import pandas as pd

from hitherto.results import Results
from hitherto.results.actions import Stakes, action_list, choose
from hitherto.results.decisions import Decisions
from hitherto.results.effect import measure_effect
from hitherto.results.ranking import of_model
from hitherto.results.worth import Partition, backtest_worth
from hitherto.runner.states import PartitionStates
from hitherto.spec.act import Act
from hitherto.store.formats import from_parquet


def gather_decisions(
    states: PartitionStates, results: Results, predictions: dict[str, pd.DataFrame], outcomes: pd.DataFrame
) -> Decisions | None:
    """None without `act`, or before there is any prediction. `outcomes` are those of the lists that were issued."""
    kind, labels = results.project_kind, results.packed_labels
    if not (act := kind.spec.act) or not predictions:
        return None
    actions = action_list(kind, act, results.latest_features, results.latest_in_row_order)
    stakes = Stakes.of(kind, act, results.latest_features)
    partitions = (
        Partition(key, states.read("features", key), rows, from_parquet(labels[key]) if key in labels else None)
        for key, rows in predictions.items()
    )
    longest = results.predictions.groupby([kind.list_column, "model"], observed=True).size().max()
    worth = backtest_worth(kind, act, partitions, int(longest))
    unvalued = int((~np.isfinite(stakes.value + stakes.cost)).sum())
    return Decisions(actions, _previous(states, results, act), unvalued, worth, outcomes, measure_effect(outcomes))


def _previous(states: PartitionStates, results: Results, act: Act) -> pd.DataFrame:
    kind, best = results.project_kind, of_model(results.predictions, "best")
    earlier = best[best["as_of"] < best["as_of"].max()]
    if kind.spec.row_table or earlier.empty:
        return best[kind.id_columns].head(0)
    best = earlier[earlier["as_of"] == earlier["as_of"].max()]
    features = states.read("features", best["cutoff"].iloc[0])
    if not act.names <= set(features):
        return best[kind.id_columns].head(0)
    features = features[features["as_of"] == best["as_of"].iloc[0]]
    candidates = Stakes.of(kind, act, features).worth_acting_on(best[kind.score_column].to_numpy(float))
    return best[kind.id_columns].iloc[choose(kind, act, features, candidates)[0]]
