"""A cutoff's fitted models for a binary, multi-class or numeric label."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hitherto.learn.attributions import attribute, by_substitution, sharing
from hitherto.learn.blend import mix
from hitherto.learn.learner import Encoding, Learner, encode
from hitherto.learn.reasons import reasons_in_words, typical_values
from hitherto.learn.repeatable import repeatable
from hitherto.metrics.metrics import PROBABILITY_PREFIX

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

Values = NDArray[np.float64]
BATCH_ROWS = 20_000
# A model that cannot be read is explained by substitution, which costs a prediction for each feature tried.
MAX_SUBSTITUTED = 15


@dataclass
class FittedModels:
    learners: dict[str, Learner]
    preprocessors: dict[Encoding, Any]
    blend: dict[str, float]
    columns: list[str]
    classes: list[Any]
    label_range: tuple[float, float]
    """Where a numeric prediction is held: at 0 and above, if no training label was below."""
    trained_on: pd.DataFrame
    details: dict[str, Any] = field(default_factory=dict)
    typical: dict[str, Any] = field(default_factory=dict)
    usual: dict[int, Values] = field(default_factory=dict)
    """For each explained output, the mean attributions of training rows, from which a row's are measured."""

    def predict(self, kind: "Kind", features: pd.DataFrame) -> pd.DataFrame:
        with repeatable():
            predicted = self._predictions(features, list(self.learners))
        predicted["best"] = mix(predicted, self.blend)
        ids = features[kind.label_id_columns].reset_index(drop=True)
        frames = [ids.assign(model=name, **self._outputs(kind, values)) for name, values in predicted.items()]
        return pd.concat(frames, ignore_index=True)

    def reasons(self, kind: "Kind", features: pd.DataFrame) -> pd.Series:
        parts = [pd.Series(index=features.index[:0], dtype="str", name="reasons")]
        for rows in _batches(features):
            parts.append(reasons_in_words(self.attributions(kind, rows), rows, self.typical, kind.descriptions))
        return pd.concat(parts)

    def attributions(self, kind: "Kind", features: pd.DataFrame) -> pd.DataFrame:
        """How far each feature moved `best` from the usual: in the label's unit, or in log-odds of the class."""
        shares = np.zeros((len(features), len(self.columns)))
        with repeatable():
            outputs = self._explained(kind, features)
            for output in np.unique(outputs).tolist():
                raw = self._attributed(features[outputs == output], output)
                shares[outputs == output] = raw - self.usual.get(output, 0.0)
        return pd.DataFrame(shares, features.index, self.columns)

    def study(self, kind: "Kind", sample: pd.DataFrame) -> dict[str, float]:
        """Learns what is usual from a fair sample of training rows, and returns each feature's share of the effect."""
        self.typical = typical_values(sample[self.columns])
        effects = np.zeros(len(self.columns))
        for output in np.unique(self._explained(kind, sample)).tolist():
            shares = self._attributed(sample, output)
            self.usual[output] = shares.mean(axis=0)
            effects += np.abs(shares - self.usual[output]).mean(axis=0)
        order = np.argsort(-effects, kind="stable")
        return {self.columns[at]: float(effects[at] / effects.sum()) for at in order if effects[at] > 1e-12}

    def _predictions(self, features: pd.DataFrame, names: list[str]) -> dict[str, Values]:
        parts = {name: [np.zeros((0, len(self.classes)) if len(self.classes) > 2 else 0)] for name in names}
        for rows in _batches(features):
            encodings = {self.learners[name].encoding for name in names}
            matrices = {encoding: self._encoded(encoding, rows) for encoding in encodings}
            for name in names:
                parts[name].append(self.learners[name].predict(matrices[self.learners[name].encoding]))
        return {name: np.concatenate(values).clip(*self.label_range) for name, values in parts.items()}

    def _encoded(self, encoding: Encoding, features: pd.DataFrame) -> Any:
        return encode(self.preprocessors, encoding, features[[*self.columns, "as_of"]])

    def _outputs(self, kind: "Kind", predicted: Values) -> dict[str, Any]:
        if kind.target != "multiclass":
            return {"prediction": predicted}
        table = _by_class(predicted)
        columns = {f"{PROBABILITY_PREFIX}{name}": table[:, at] for at, name in enumerate(self.classes)}
        return {"prediction": pd.array(self.classes, dtype="str")[table.argmax(axis=1)]} | columns

    def _explained(self, kind: "Kind", features: pd.DataFrame) -> NDArray[np.intp]:
        """The class that each row's reasons are about: the likeliest of several, or else the only output."""
        if kind.target != "multiclass":
            return np.full(len(features), -1)
        return _by_class(mix(self._predictions(features, list(self.blend)), self.blend)).argmax(axis=1)

    def _attributed(self, features: pd.DataFrame, output: int) -> Values:
        if len(self.classes) == 2 and output >= 0:
            return self._attributed(features, -1) * (1 if output else -1)
        shares = np.zeros((len(features), len(self.columns)))
        for name, weight in self.blend.items():
            if self.learners[name].encoding is not None:
                shares += weight * self._attributed_by(self.learners[name], features, output)
        return shares

    def _attributed_by(self, learner: Learner, features: pd.DataFrame, output: int) -> Values:
        matrix = self._encoded(learner.encoding, features)
        shares = attribute(learner.estimator, matrix, output)
        if shares is None:
            return self._substituted(learner, features, output)
        shares = shares @ sharing(self.preprocessors[learner.encoding].sources_, self.columns)
        shares = shares.toarray() if sparse.issparse(shares) else shares
        if self.classes and not hasattr(learner.estimator, "decision_function"):
            # A forest adds up probabilities. They become log-odds at the slope halfway along the row's path.
            halfway = learner.estimator.predict_proba(matrix)[:, output] - shares.sum(axis=1) / 2
            shares /= np.maximum(halfway * (1 - halfway), 1e-3)[:, None]
        return shares * learner.calibration.slope

    def _substituted(self, learner: Learner, features: pd.DataFrame, output: int) -> Values:
        def scores(rows: pd.DataFrame) -> Values:
            values = learner.scores(self._encoded(learner.encoding, rows))
            if values.ndim == 1:
                return values
            return (values[:, output] - np.delete(values, output, axis=1).mean(axis=1)) * learner.calibration.slope

        names = list(self.details["importance"])[:MAX_SUBSTITUTED] if self.details else self.columns
        moves = by_substitution(scores, features, {name: self.typical.get(name) for name in names})
        return moves.reindex(columns=self.columns, fill_value=0.0).to_numpy(float)


def _by_class(predicted: Values) -> Values:
    return predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])


def _batches(features: pd.DataFrame) -> list[pd.DataFrame]:
    return [features.iloc[start : start + BATCH_ROWS] for start in range(0, len(features), BATCH_ROWS)]
