"""What each stage makes for one cutoff. It reads the store, and leaves writing it to the runner."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hitherto.checks import drift, expectations, leaks
from hitherto.errors import CannotTrain, HithertoError
from hitherto.frames import stack
from hitherto.kinds.base import Fitted, Kind
from hitherto.plugins import import_named
from hitherto.results.ranking import beside_labels, of_model
from hitherto.runner import versions
from hitherto.runner.predict import checked_features
from hitherto.runner.states import PartitionStates, frame_path, model_path, training_rows_path
from hitherto.store import Manifest, digest
from hitherto.store.formats import from_parquet, plain, to_parquet
from hitherto.store.manifest import Status
from hitherto.verdict import Verdict

DRIFT_SAMPLE = 4_000
EARLIER_LABELS = 12
MAX_CACHED_VALUES = 100_000_000


@dataclass(frozen=True)
class Outcome:
    metadata: dict[str, Any] = field(default_factory=lambda: {"rows": 0})
    verdicts: list[Verdict] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    skipped: str = ""
    """Why there is nothing to make at this cutoff."""

    @classmethod
    def checked(cls, metadata: dict[str, Any], verdicts: list[Verdict], files: dict[str, bytes]) -> "Outcome":
        """What failed a check is not written, so that it cannot be read by any means."""
        return cls(metadata, verdicts, {} if _blocking_failures(verdicts) else files)

    def manifest(self, stage: str, key: str | None, inputs: dict[str, str]) -> Manifest:
        failures = _blocking_failures(self.verdicts)
        status: Status = "failed" if failures else "skipped" if self.skipped else "done"
        verdicts = [Verdict.from_json(plain(verdict)) for verdict in self.verdicts]
        return Manifest(stage, key, status, " ".join(failures) or self.skipped, inputs, verdicts, plain(self.metadata))


@dataclass(frozen=True)
class StoredModel:
    """A cutoff's fitted models, and what their training rows looked like."""

    fingerprint: str
    fitted: Fitted
    features: dict[str, drift.Profile]
    scores: dict[str, drift.Profile]


class Builder:
    def __init__(self, kind: Kind, states: PartitionStates) -> None:
        self.kind = kind
        self.states = states
        self.graph = states.graph
        self._features: dict[tuple[str, pd.Timestamp], pd.DataFrame] = {}
        self._model: StoredModel | None = None

    def build(self, stage: str, keys: list[str]) -> Iterator[tuple[str, Outcome]]:
        step, _, table = stage.partition("/")
        if step == "raw":
            return ((key, Outcome({"rows": self.graph.arrived[table][key]})) for key in keys)
        if step == "clean":
            return self._clean(table, keys)
        if step == "labels":
            return self._labels(keys)
        if step == "features":
            return ((key, self._features_of(key)) for key in keys)
        make = {"models": self._models, "predictions": self._predictions, "scores": self._scores}[step]
        too_early = Outcome(skipped=f"before the first cutoff with a model, {self.graph.score_from}")
        return ((key, make(key) if key in self.graph.fitted_at else too_early) for key in keys)

    def model(self, key: str) -> StoredModel:
        """The models that serve a cutoff. Where the stored ones cannot be loaded, they are fitted again."""
        key = self.graph.fitted_at[key]
        fingerprint = self.states.usable("models", key).fingerprint
        if not self._model or self._model.fingerprint != fingerprint:
            self._model = self._load(key, fingerprint)
        if not self._model:
            self._model = self._fit(key, self.training_features(key))
            with suppress(HithertoError):
                for path, content in _pickled(key, self._model).items():
                    self.states.store.write(path, content)
        return self._model

    def _clean(self, table: str, keys: list[str]) -> Iterator[tuple[str, Outcome]]:
        cutoffs = {key: self.kind.calendar.cutoff(key) for key in keys}
        verdicts = expectations.table_verdicts(self.kind.history, table, list(cutoffs.values()))
        for key, cutoff in cutoffs.items():
            yield key, Outcome({"rows": self.graph.arrived[table][key]}, verdicts[cutoff])

    def _labels(self, keys: list[str]) -> Iterator[tuple[str, Outcome]]:
        """Each cutoff's label rate is compared with those before it, so their labels are made too."""
        kind, places = self.kind, [self.graph.cutoffs.index(key) for key in keys]
        compared = {cutoff for place in places for cutoff in kind.cutoffs[max(place - EARLIER_LABELS, 0) : place + 1]}
        labels = {cutoff: kind.labels(kind.rows(cutoff)) for cutoff in sorted(compared)}
        verdicts = expectations.label_verdicts(kind, labels)
        for key, place in zip(keys, places, strict=True):
            cutoff = kind.cutoffs[place]
            known = labels[cutoff]["label"].dropna()
            metadata: dict[str, Any] = {"rows": len(labels[cutoff]), "known": len(known)}
            if len(known) and kind.target != "multiclass":
                metadata["mean"] = float(known.mean())
            files = {frame_path("labels", key): to_parquet(labels[cutoff])}
            yield key, Outcome.checked(metadata, verdicts[cutoff], files)

    def _features_of(self, key: str) -> Outcome:
        rows = self.kind.rows(self.kind.calendar.cutoff(key))
        return features_outcome(self.kind, key, *leaks.feature_verdicts(self._kind_at(key), rows))

    def _models(self, key: str) -> Outcome:
        if self.graph.fitted_at[key] != key:
            serving = self.states.usable("models", self.graph.fitted_at[key])
            return Outcome(serving.metadata, serving.verdicts, skipped=serving.reason)
        cutoff = self.kind.calendar.cutoff(key)
        try:
            features = self.training_features(key)
            overwritten = leaks.overwritten_columns(self._kind_at(key), features, cutoff)
            if not overwritten.passed:
                return Outcome(verdicts=[overwritten])
            model = self._fit(key, features)
        except CannotTrain as reason:
            return Outcome(skipped=str(reason))
        metadata = {"rows": len(model.fitted.trained_on), "fitted_at": key, "details": model.fitted.details}
        return Outcome.checked(metadata, [leaks.labels_closed(model.fitted, cutoff), overwritten], _pickled(key, model))

    def _predictions(self, key: str) -> Outcome:
        models = self.states.usable("models", key)
        if models.status == "skipped" or not self.graph.rows[key]:
            return Outcome(skipped=models.reason or "the cutoff has no rows")
        model, features = self.model(key), self.states.read("features", key)
        predictions = model.fitted.predict(self.kind, features)
        verdicts = [drift.drift_verdict("feature_drift", model.features, features)]
        if "score_drift" not in self.kind.entry.skips:
            verdicts.append(drift.drift_verdict("score_drift", model.scores, _best_scores(self.kind, predictions)))
        metadata = {"rows": len(features), "fitted_at": self.graph.fitted_at[key]}
        return Outcome(metadata, verdicts, {frame_path("predictions", key): to_parquet(predictions)})

    def _scores(self, key: str) -> Outcome:
        made = self.states.usable("predictions", key)
        if made.status == "skipped" or not self.states.usable("labels", key).metadata["known"]:
            return Outcome(skipped=made.reason or "none of its labels is known yet, or only the quick outcomes are")
        scored = beside_labels(self.kind, self.states.read("predictions", key), self.states.read("labels", key))
        models = scored.groupby("model", sort=False, observed=True)
        metrics = {model: self.kind.metrics(rows.reset_index(drop=True)) for model, rows in models}
        return Outcome({"rows": int((scored["model"] == "best").sum()), "metrics": metrics})

    def training_features(self, key: str) -> pd.DataFrame:
        """The rows before the cutoff and in its reach. Neighbouring cutoffs share most of them."""
        keys, kind = self.graph.training_cutoffs(key), self._kind_at(key)
        if not any(self.graph.rows[earlier] for earlier in keys):
            if kind.needs_earlier_rows:
                raise CannotTrain("there are no earlier rows to learn from")
            return kind.with_features(kind.rows(kind.calendar.cutoff(key))).iloc[:0]
        wanted = [(earlier, kind.chosen_at) for earlier in keys]
        frames = {k: self._features[k] if k in self._features else self._rows_for(kind, k[0]) for k in wanted}
        self._features = frames if sum(frame.size for frame in frames.values()) < MAX_CACHED_VALUES else {}
        earliest = self.kind.schedule.earliest_as_of(self.kind.calendar.cutoff(key))
        oldest, *others = frames.values()
        return stack([oldest if earliest is None else oldest[oldest["as_of"] >= earliest], *others])

    def _rows_for(self, kind: Kind, key: str) -> pd.DataFrame:
        """A cutoff's rows with the features of `kind`. Its partition keeps those of its own day, which may differ."""
        if self._kind_at(key) is kind:
            return self.states.read("features", key)
        fingerprint = digest([self.states.usable("features", key).fingerprint, versions.definitions(kind.features)])
        content = _unsealed(self.states.store.read(training_rows_path(key)), fingerprint)
        if content is None:
            content = to_parquet(checked_features(kind, kind.rows(kind.calendar.cutoff(key))))
            if kind is self.kind:  # Later runs need only the latest list.
                with suppress(HithertoError):
                    self.states.store.write(training_rows_path(key), _sealed(content, fingerprint))
        return from_parquet(content)

    def _kind_at(self, key: str) -> Kind:
        return self.kind.at(self.kind.calendar.cutoff(key))

    def _fit(self, key: str, features: pd.DataFrame) -> StoredModel:
        kind = self._kind_at(key)
        fitted = kind.fit(features, kind.calendar.cutoff(key))
        picked = np.random.default_rng(0).choice(len(features), min(len(features), DRIFT_SAMPLE), replace=False)
        sample = features.iloc[np.sort(picked)].reset_index(drop=True)
        scores = {}
        if "score_drift" not in kind.entry.skips:
            scores = drift.profile(_best_scores(kind, fitted.predict(kind, sample)), sample["as_of"])
        profiles = drift.profile(sample.drop(columns=kind.id_columns), sample["as_of"])
        return StoredModel(digest(self.graph.inputs["models"][key]), fitted, profiles, scores)

    def _load(self, key: str, fingerprint: str) -> StoredModel | None:
        for path in versions.import_paths(self.kind.spec):
            import_named(path, self.kind.spec.folder)
        content = _unsealed(self.states.store.read(model_path(key)), fingerprint)
        if content is None:
            return None
        with suppress(Exception):  # Unpickling can raise anything, and a cache that fails is only a miss.
            return pickle.loads(content)
        return None


def features_outcome(kind: Kind, key: str, features: pd.DataFrame, verdicts: list[Verdict]) -> Outcome:
    metadata = {"rows": len(features), "features": features.shape[1] - len(kind.id_columns)}
    return Outcome.checked(metadata, verdicts, {frame_path("features", key): to_parquet(features)})


def _best_scores(kind: Kind, predictions: pd.DataFrame) -> pd.DataFrame:
    scores = of_model(predictions, "best")[[kind.score_column]]
    return scores.astype(dict.fromkeys(scores.select_dtypes(exclude="number"), "category"))


def _pickled(key: str, model: StoredModel) -> dict[str, bytes]:
    try:
        content = pickle.dumps(model, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError):
        return {}  # A user's estimator may hold a lambda. It is then fitted again when it is needed.
    return {model_path(key): _sealed(content, model.fingerprint)}


def _sealed(content: bytes, fingerprint: str) -> bytes:
    """A cache's file begins with what it was made from, and its checksum."""
    return f"{fingerprint} {digest(content)}\n".encode() + content


def _unsealed(stored: bytes | None, fingerprint: str) -> bytes | None:
    heading, _, content = (stored or b"").partition(b"\n")
    return content if heading == f"{fingerprint} {digest(content)}".encode() else None


def _blocking_failures(verdicts: list[Verdict]) -> list[str]:
    return [verdict.message for verdict in verdicts if verdict.blocking and not verdict.passed]
