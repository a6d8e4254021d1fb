"""When models are fitted and tuned, which earlier rows they learn from, and how much each row counts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError
from hitherto.spec.duration import Duration
from hitherto.spec.root import Spec
from hitherto.time.calendar import DAY, Calendar, Instants

# An old row never reaches a weight of 0, which could take a whole class with it.
MIN_WEIGHT = 1e-9


@dataclass(frozen=True)
class Schedule:
    """What the `training` section means on a project's calendar. It reads no data."""

    spec: Spec
    calendar: Calendar
    cutoffs: list[pd.Timestamp]
    score_from: pd.Timestamp

    def fit_cutoff(self, cutoff: pd.Timestamp) -> pd.Timestamp:
        """The cutoff whose models serve this one, under `training.refit` and `training.holdout`."""
        training = self.spec.training
        if training.holdout and cutoff >= (start := self.calendar.cutoff(training.holdout)):
            if start < self.score_from <= cutoff:
                raise InputError(
                    f"training.holdout: {training.holdout} is before the first model, at {self.score_from:%Y-%m}. "
                    "Start the holdout later."
                )
            # The holdout is served by the last models that were fitted before any of it had happened.
            cutoff = self.last_due(start, self.spec.cutoffs.every)
        return self.last_due(cutoff, training.refit)

    def tuning_cutoff(self, cutoff: pd.Timestamp) -> pd.Timestamp:
        """The cutoff whose search gives this one its parameters."""
        return self.last_due(cutoff, self.spec.training.tuning.every)

    def last_due(self, cutoff: pd.Timestamp, every: Duration | Literal["never"] | None) -> pd.Timestamp:
        """The latest cutoff up to this one at which something is due that is done at `score_from` and then `every`."""
        if every is None or cutoff <= self.score_from:
            return cutoff
        due = self.score_from
        if isinstance(every, Duration):
            for candidate in self.calendar.steps(due, self.spec.cutoffs.every, cutoff):
                if candidate >= self.calendar.after(due, every):
                    due = candidate
        return due

    def earliest_as_of(self, cutoff: pd.Timestamp) -> pd.Timestamp | None:
        """No row before this is read to fit or tune the cutoff's models. None where all history is."""
        history = self.spec.training.history
        if history is None:
            return None
        tuned_at = self.tuning_cutoff(cutoff)
        return min([self.calendar.after(tuned_at, -history), *(start for start, _ in self._seasons(tuned_at))])

    def in_reach(self, as_of: pd.Series, cutoff: pd.Timestamp) -> NDArray[np.bool_]:
        """The rows before the cutoff that `history` or `seasonal` takes in."""
        history = self.spec.training.history
        recent = as_of >= self.calendar.after(cutoff, -history) if history else True
        return ((as_of < cutoff) & recent).to_numpy() | self._in_season(as_of, cutoff)

    def weights(self, as_of: pd.Series, cutoff: pd.Timestamp) -> NDArray[np.float64]:
        """How much each row counts, given the rows whose labels had closed. 0 leaves a row out."""
        training, instants = self.spec.training, self.calendar.instants(as_of)
        in_season, chosen = self._in_season(as_of, cutoff), self.in_reach(as_of, cutoff)
        if not chosen.any():
            return np.zeros(len(as_of))
        if training.every:
            chosen &= np.isin(instants, self._spaced(np.unique(instants[chosen]), training.every)) | in_season
        weights = np.where(in_season, training.seasonal.weight if training.seasonal else 1.0, 1.0)
        if training.half_life:
            ages = (instants[chosen].max() - instants[chosen]) / DAY
            weights[chosen] *= np.maximum(0.5 ** (ages / training.half_life.days), MIN_WEIGHT)
        return np.where(chosen, weights, 0.0)

    def _spaced(self, snapshots: Instants, every: Duration) -> list[int]:
        """The newest snapshot, and each earlier one that is a full step before the last one kept."""
        earlier = np.searchsorted(snapshots, self.calendar.shift(snapshots, -every), side="right") - 1
        kept, position = [], len(snapshots) - 1
        while position >= 0:
            kept.append(snapshots[position])
            position = earlier[position]
        return kept

    def _seasons(self, cutoff: pd.Timestamp) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
        seasonal, after, span = self.spec.training.seasonal, self.calendar.after, self.spec.cutoffs.every
        if seasonal is None:
            return []
        starts = [after(cutoff, Duration(-years, "y")) for years in range(1, seasonal.years + 1)]
        return [(after(at, -seasonal.margin), min(after(after(at, span), seasonal.margin), cutoff)) for at in starts]

    def _in_season(self, as_of: pd.Series, cutoff: pd.Timestamp) -> NDArray[np.bool_]:
        inside = np.zeros(len(as_of), dtype=bool)
        for start, end in self._seasons(cutoff):
            inside |= as_of.between(start, end, inclusive="left").to_numpy()
        return inside
