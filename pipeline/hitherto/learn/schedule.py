"""When models are fitted and tuned. Each answer follows from the spec and `score_from` alone."""

from typing import TYPE_CHECKING, Literal

import pandas as pd

from hitherto.errors import InputError
from hitherto.spec.duration import Duration

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind


def fit_cutoff(kind: "Kind", cutoff: pd.Timestamp) -> pd.Timestamp:
    """The cutoff whose models serve this one, under `training.refit` and `training.holdout`."""
    training = kind.spec.training
    if training.holdout and cutoff >= (start := kind.calendar.cutoff(training.holdout)):
        if start < kind.score_from <= cutoff:
            raise InputError(
                f"training.holdout: {training.holdout} is before the first model, at {kind.score_from:%Y-%m}. "
                "Start the holdout later."
            )
        # The holdout is served by the last models that were fitted before any of it had happened.
        cutoff = latest_turn(kind, start, kind.spec.cutoffs.every)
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
