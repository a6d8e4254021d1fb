"""When models are fitted and tuned. Each answer follows from the spec and `score_from` alone."""

from typing import TYPE_CHECKING, Literal

import pandas as pd

from hitherto.spec.duration import Duration

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind


def fit_cutoff(kind: "Kind", cutoff: pd.Timestamp) -> pd.Timestamp:
    """The cutoff whose models serve this one, under `training.refit` and `training.holdout`."""
    training = kind.spec.training
    if training.holdout and cutoff >= kind.calendar.cutoff(training.holdout):
        # The holdout is served by the last models that were fitted before any of it had happened.
        last_clean = max(kind.calendar.cutoff(training.holdout), kind.score_from)
        cutoff = latest_turn(kind, min(last_clean, cutoff), kind.spec.cutoffs.every)
    return latest_turn(kind, cutoff, training.refit)


def tuning_cutoff(kind: "Kind", cutoff: pd.Timestamp) -> pd.Timestamp:
    """The cutoff whose search gives this one its parameters."""
    return latest_turn(kind, cutoff, kind.spec.training.tuning.every)


def latest_turn(kind: "Kind", cutoff: pd.Timestamp, every: Duration | Literal["never"] | None) -> pd.Timestamp:
    """The latest cutoff up to this one at which something is due that is done at `score_from` and then `every`."""
    if every is None or cutoff <= kind.score_from:
        return cutoff
    turn = kind.score_from
    if isinstance(every, Duration):
        for candidate in kind.calendar.steps(turn, kind.spec.cutoffs.every, cutoff):
            if candidate >= kind.calendar.after(turn, every):
                turn = candidate
    return turn
