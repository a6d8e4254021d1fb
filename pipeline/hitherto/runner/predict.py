"""The rows to score at an instant between cutoffs."""

import logging
from typing import Any

import pandas as pd

from hitherto.checks.leaks import feature_verdicts
from hitherto.errors import CheckFailed, InputError
from hitherto.kinds.base import Kind


def instant_to_predict(at: Any, kind: Kind, may_go_back: bool = True) -> pd.Timestamp:
    """The time that a user named, here or in `complete_until`, unless the data ends before it.

    Where none is named and a table of features has stopped, it `may_go_back` to the last instant that has them all.
    """
    history, limit = kind.history, kind.history.completeness.points
    stamp, cause = instant_of(at, kind), f'"{limit.table}" {limit.reason}' if limit.table else limit.reason
    is_named = at is not None or kind.spec.complete_until is not None
    if may_go_back and not is_named and history.ready_until < history.complete_until:
        stamp = _latest_instant(kind, history.ready_until)
        logging.getLogger("hitherto").warning(f"Predicting as of {stamp:%Y-%m-%d %H:%M}, because {cause}")
    if stamp > history.ready_until:
        raise InputError(f"{stamp:%Y-%m-%d %H:%M} is beyond the data, so it cannot be predicted yet. {cause}")
    return stamp


def instant_of(at: Any, kind: Kind) -> pd.Timestamp:
    """The time that a user named, in the project's zone. Default: as far as the data is complete."""
    if at is None:
        return _latest_instant(kind, kind.history.complete_until)
    try:
        stamp = kind.calendar.stamp(kind.calendar.instant(at))
    except (ValueError, TypeError):
        stamp = None
    if stamp is None or pd.isna(stamp):
        raise InputError(f'"{at}" is not a time. Write it like 2024-03-15, or "2024-03-15 14:00".')
    return stamp


def _latest_instant(kind: Kind, until: pd.Timestamp) -> pd.Timestamp:
    """Where rows are events, the newest cutoff may have none yet, and the latest are those of the one before."""
    for cutoff in reversed(kind.cutoffs if kind.spec.row_table and not kind.spec.predict.row_lead else []):
        times = kind.rows(cutoff)["as_of"]
        if (times <= until).any():
            return until if cutoff == kind.cutoffs[-1] else times[times <= until].max()
    return until


def features_at(kind: Kind, at: pd.Timestamp) -> pd.DataFrame:
    """The population at `at`, or where rows are events, those that are due a prediction. Leak checks apply."""
    rows = kind.events_to_predict(at) if kind.spec.row_table else kind.rows_at([at])
    if rows.empty:
        raise InputError(
            f"there is nothing to predict at {at:%Y-%m-%d %H:%M}. The data is complete until "
            f"{kind.history.complete_until:%Y-%m-%d %H:%M}. Choose another time."
        )
    return checked_features(kind, rows)


def checked_features(kind: Kind, rows: pd.DataFrame) -> pd.DataFrame:
    """The features of rows that are no partition's own. Raises `CheckFailed` where a leak check fails."""
    features, verdicts = feature_verdicts(kind, rows)
    for verdict in verdicts:
        if verdict.blocking and not verdict.passed:
            raise CheckFailed(f"{verdict.check}: {verdict.message}")
    return features
