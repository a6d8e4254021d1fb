"""Checks of `models`, `predict.metric` and `training`, which are the same for every kind."""

from collections.abc import Iterator
from math import prod
from typing import Any

from pydantic import ValidationError

from hitherto.catalog.extras import check_installed
from hitherto.catalog.metrics import LABEL_TYPES, SCORING, metrics_for
from hitherto.catalog.models import MODELS, models_for, variant_of
from hitherto.errors import InputError, suggest
from hitherto.lazy import Lazy
from hitherto.plugins import is_import_path
from hitherto.spec.base import Section, SpecError, placed_at, refuse
from hitherto.spec.root import Spec
from hitherto.spec.training import ModelSpec
from hitherto.validate.features import check_stored

MAX_COMBINATIONS = 1000

# Only an estimator knows its own parameters, so it is imported where the spec sets some.
_check_estimator = Lazy("hitherto.learn.estimators:check_estimator")


def check_models(spec: Spec) -> None:
    """Raises a `SpecError` at a model, a metric or a training setting that cannot work."""
    _check_training(spec)
    _check_metric(spec)
    titles = [line.title for line in spec.models or ()]
    for place, line in enumerate(spec.models or ()):
        with placed_at("models", place):
            is_taken = line.title in titles[:place] or (line.title == "best") != (line.model == "best")
            refuse(is_taken, f'the name "{line.title}" is taken. Give this model a `name` of its own.')
        if line.model != "best":
            _check_search(spec, line, ("models", place, "tune"))
            try:
                _check_model(spec, line, ("models", place))
            except InputError as error:
                raise SpecError(("models", place), str(error)) from None


def _check_training(spec: Spec) -> None:
    training, first = spec.training, spec.cutoffs.score_from
    with placed_at("training", "every"):
        refuse(
            training.every and spec.row_table,
            "rows made from events are not snapshots, and cannot be thinned. Remove it.",
        )
    with placed_at("training", "holdout"):
        refuse(
            training.holdout and first and training.holdout < first,
            f"{training.holdout} is before the first model, at score_from {first}. Start the holdout later.",
        )


def _check_metric(spec: Spec) -> None:
    kind, metric = spec.predict.kind, spec.predict.metric
    scored = [kind] if kind in SCORING else LABEL_TYPES
    names = list(dict.fromkeys(name for each in scored for name in metrics_for(each)))
    if metric and metric not in names:
        raise SpecError(("predict", "metric"), f'"{metric}" is not a metric of {kind}. {suggest(metric, names)}')


def _check_search(spec: Spec, line: ModelSpec, place: tuple[str | int, ...]) -> None:
    for name, values in line.tune.items():
        with placed_at(*place, name):
            refuse(not values, "there is no value to try. List one or more.")
            refuse(name in line.params, "this is fixed in `params` too. Keep one of them.")
    combinations = prod(map(len, line.tune.values()))
    if spec.training.tuning.search == "grid" and combinations > MAX_COMBINATIONS:
        raise SpecError(
            place,
            f"{combinations:,} combinations are more than the limit of {MAX_COMBINATIONS:,}. "
            "List fewer, or set training.tuning.search to random.",
        )


def _check_model(spec: Spec, line: ModelSpec, place: tuple[str | int, ...]) -> None:
    kind = spec.predict.kind
    if line.model not in models_for(kind) and not is_import_path(line.model):
        advice = f"{suggest(line.model, models_for(kind))} An import path, such as sklearn.svm.SVC, works too."
        raise SpecError(place, f'"{line.model}" is not a model of {kind}. {advice}')
    if line.of:
        with placed_at(*place, "of"):
            refuse(line.model != "rule", "only a rule takes an expression. Write model: rule, or remove this.")
            for name in line.of.names:
                check_stored(spec, name)
    variant = variant_of(line.model, kind)
    if variant and variant.extra:
        check_installed(variant.extra)
    entry = variant or MODELS.get(line.model)
    for section, name, value in _settings(line):
        with placed_at(*place, section, name):
            if entry and entry.params:
                _check_param(entry.params, name, value)
            else:
                _check_estimator(line, name, value, spec.folder)


def _settings(line: ModelSpec) -> Iterator[tuple[str, str, Any]]:
    yield from (("params", name, value) for name, value in line.params.items())
    yield from (("tune", name, value) for name, values in line.tune.items() for value in values)


def _check_param(params: type[Section], name: str, value: Any) -> None:
    known = params.model_fields
    refuse(name not in known, f"no such setting. {suggest(name, known) if known else 'This model has none.'}")
    try:
        params.model_validate({name: value})
    except ValidationError as invalid:
        raise ValueError(f"{value!r} is not allowed. {invalid.errors()[0]['msg']}.") from None
