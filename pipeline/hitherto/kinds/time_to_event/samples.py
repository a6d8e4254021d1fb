"""The rows that a cutoff's models learn from or are assessed on, and the inputs made from them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.catalog.models import SEED
from hitherto.encoders.preprocessor import Preprocessor
from hitherto.errors import CannotTrain
from hitherto.frames import beside
from hitherto.kinds.time_to_event.durations import Durations, Floats
from hitherto.kinds.time_to_event.estimators import Estimator, Inputs, Sample
from hitherto.kinds.time_to_event.sequences import Sequences, look_back, step_for
from hitherto.lazy import Memo
from hitherto.learn.encoding import FeatureRows
from hitherto.learn.examples import sample_strata
from hitherto.spec.duration import Duration
from hitherto.spec.models import NetworkParams

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.kind import TimeToEvent

# About this many rows are followed past the horizon. They shape the curves' tails, and leave the fit to what is asked.
FOLLOWED_FURTHER = 2000


@dataclass
class SurvivalRows(FeatureRows):
    """Feature rows, with the sequences that a network reads."""

    kind: "TimeToEvent"
    _sequences: dict[tuple[Duration, int], Sequences] = field(default_factory=dict)
    once: Memo = field(default_factory=Memo)
    """Keeps what several models share."""

    @classmethod
    def of(cls, kind: "TimeToEvent", features: pd.DataFrame) -> "SurvivalRows":
        return cls(features, kind.input_columns(features), kind)

    def inputs(self, estimator: Estimator, matrix: Floats) -> Inputs:
        if not isinstance(estimator.params, NetworkParams):
            return Inputs(matrix)
        shape = step_for(estimator.params, estimator.horizon), estimator.params.steps
        if shape not in self._sequences:
            self._sequences[shape] = look_back(self.kind.history, self.features[self.kind.id_columns], *shape)
        return Inputs(matrix, self._sequences[shape])


@dataclass
class CensoredRows:
    rows: SurvivalRows
    preprocessor: Preprocessor
    matrix: Floats
    durations: Durations
    weights: Floats
    labels: pd.DataFrame
    """Of all the rows that these were drawn from."""
    exits: pd.Series | None = None
    """For each row, the way in which it left without the event, if it did while it was followed."""

    def sample(self, estimator: Estimator) -> Sample:
        return Sample(self.rows.inputs(estimator, self.matrix), self.durations, self.weights)


def watched_labels(kind: "TimeToEvent", features: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    """The labels, as known at the cutoff, of the rows that had been watched for any time. They keep the rows' index."""
    labels = kind.labels(features[kind.id_columns], known_at=cutoff)
    has_left = labels["exit"].notna() if kind.has_competing_exits else False
    return labels[(labels["label"] > 0) | (labels["observed"] == 1) | has_left]


def training_rows(kind: "TimeToEvent", features: pd.DataFrame, cutoff: pd.Timestamp) -> CensoredRows:
    """The rows before the cutoff, censored at it. Raises `CannotTrain`."""
    labels = watched_labels(kind, features[features["as_of"] < cutoff], cutoff)
    weights = kind.schedule.weights(labels["as_of"], cutoff)
    labels, weights = labels[weights > 0], weights[weights > 0]
    if labels.empty:
        raise CannotTrain("there are no earlier rows to train on")
    durations, horizon = kind.waits_while_there(labels), kind.horizon_days(labels)
    if not durations.observed.any():
        raise CannotTrain(f"there are no events to learn from: all {len(labels):,} training rows are censored")

    soon = durations.observed & (durations.days < horizon)
    strata = pd.factorize(soon if soon.any() else durations.observed, sort=True)[0]
    drawn, kept = sample_strata(strata, kind.spec.training.max_rows)
    durations, horizon, soon = durations.take(drawn), horizon[drawn], soon[drawn]
    weights = weights[drawn] / kept[strata[drawn]]

    # Encoders that learn from the label get the question as a window would ask it, for the rows where that has closed.
    rows = features.loc[labels.index[drawn]].reset_index(drop=True)
    closes = kind.horizon_closes(kind.calendar.instants(rows["as_of"]), cutoff)
    answered = (closes <= kind.calendar.instant(cutoff)) & (soon | (kind.waits(labels).days[drawn] >= horizon))
    preprocessor = Preprocessor(kind.problem.encoded, "linear", True, kind.spec.folder)
    given = beside(
        rows[[*kind.input_columns(rows), "as_of"]], pd.DataFrame({"label_known_at": kind.calendar.stamps(closes)})
    )
    matrix = preprocessor.fit_transform(given, np.where(answered, soon, np.nan)).astype(np.float64)

    exits = labels["exit"].iloc[drawn] if kind.has_competing_exits else None
    if soon.any():
        further = np.random.default_rng(SEED).random(len(rows)) < FOLLOWED_FURTHER / len(rows)
        exits = None if exits is None else exits.where(further | (durations.days < horizon))
        durations = durations.censored_at(np.where(further, np.inf, horizon))
    weights /= weights.mean()
    return CensoredRows(SurvivalRows.of(kind, rows), preprocessor, matrix, durations, weights, labels, exits)
