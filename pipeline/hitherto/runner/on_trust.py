"""How much of the score rests on the user's word."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from hitherto.checks.on_trust import taken_on_trust
from hitherto.errors import CannotTrain, HithertoError
from hitherto.kinds.base import Fitted
from hitherto.learn.fit import fit_models
from hitherto.results.ranking import beside_labels, of_model
from hitherto.runner.builder import Builder
from hitherto.store import digest

CACHE = "on_trust.json"


def on_trust(builder: Builder, scores: pd.Series, metric: str) -> dict[str, Any]:
    """The tables and columns that features take on trust, and the latest of `scores` with and without them."""
    kind, store = builder.kind, builder.states.store
    key = max(scores.dropna().index, default=None)
    features = taken_on_trust(kind.at(kind.calendar.cutoff(key)) if key else kind)
    sources = {source: why for trusted in features.values() for source, why in trusted.items()}
    found = {"sources": sources, "features": list(features), "cutoff": None, "score": None, "score_without": None}
    if not features or not key:
        return found

    # It costs a fit, which a run with nothing new to score need not repeat.
    token = digest([builder.states.usable("scores", key).fingerprint, list(features), metric])
    kept = store.read_json(CACHE, {"token", "score"})
    if not kept or kept["token"] != token:
        kept = {"token": token, "score": _score_without(builder, key, list(features), metric)}
        with suppress(HithertoError):
            store.write_json(CACHE, kept)
    return found | {"cutoff": key, "score": float(scores[key]), "score_without": kept["score"]}


def _score_without(builder: Builder, key: str, names: list[str], metric: str) -> float | None:
    """The cutoff's score from models that were fitted again with these features emptied."""

    def emptied(features: pd.DataFrame) -> pd.DataFrame:
        nowhere = np.zeros(len(features), bool)
        return features.assign(**{name: features[name].where(nowhere) for name in names if name in features})

    fitted_at = builder.graph.fitted_at[key]
    cutoff = builder.kind.calendar.cutoff(fitted_at)
    kind = builder.kind.at(cutoff)
    try:
        # A problem remembers what its tuning found, so this fit has one of its own.
        models = fit_models(kind.entry.problem(kind), emptied(builder.training_features(fitted_at)), cutoff)
    except CannotTrain:
        return None
    predictions = Fitted(models, kind.chosen_at).predict(kind, emptied(builder.states.read("features", key)))
    scored = beside_labels(kind, predictions, builder.states.read("labels", key))
    return kind.metrics(of_model(scored, "best").reset_index(drop=True)).get(metric)
