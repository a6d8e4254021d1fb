"""The models and metrics of a time-to-event problem. Validating a spec reads this, so it imports nothing heavy."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from hitherto.errors import suggest
from hitherto.spec.base import Section, SpecError
from hitherto.spec.links import column_named
from hitherto.spec.time_to_event import BaselineParams, HazardParams, NetworkParams, WeibullParams

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.estimators import Estimator
    from hitherto.spec.root import Spec

METRIC_NAMES = ("integrated_brier", "concordance", "log_likelihood", "auc", "brier", "calibration_error", "rmse")
"""The first is what `best` optimises by default."""


@dataclass(frozen=True)
class Model:
    module: str
    name: str
    params: type[Section]
    needs: tuple[str, ...] = ()
    """Packages of the `neural` extra."""

    def build(self, params: dict[str, Any], horizon: float, resolution: float) -> "Estimator":
        module = import_module(f"{__package__}.{self.module}")
        return getattr(module, self.name)(self.params(**params), horizon, resolution)


MODELS = {
    "baseline": Model("estimators", "KaplanMeier", BaselineParams),
    "linear": Model("estimators", "WeibullRegression", WeibullParams),
    "boosted": Model("hazard", "BoostedHazard", HazardParams),
    "wtte_rnn": Model("network", "WeibullNetwork", NetworkParams, needs=("keras", "jax")),
}


def check_time_to_event(spec: "Spec") -> None:
    """Raises a `SpecError` at a model, a metric or an outcome that this kind cannot use."""
    question = spec.predict
    if question.metric not in (None, *METRIC_NAMES):
        advice = suggest(str(question.metric), METRIC_NAMES)
        raise SpecError(("predict", "metric"), f'"{question.metric}" is not a metric of time to event. {advice}')
    if question.column and column_named(spec, question.table, question.column).type == "flag":
        raise SpecError(
            ("predict", "of"),
            f'"{question.of}" is a flag, not an event. Write of: {question.table} and where: {question.column}.',
        )
    if spec.training.tuning.every:
        raise SpecError(
            ("training", "tuning", "every"), "time-to-event models are tuned at each fit. Set training.refit instead."
        )
    for place, line in enumerate(spec.models or ()):
        if line.model == "best":
            continue
        if line.model not in MODELS:
            advice = suggest(line.model, MODELS)
            raise SpecError(("models", place), f'"{line.model}" is not a model of time to event. {advice}')
        if not all(map(find_spec, MODELS[line.model].needs)):
            advice = 'Install them with: pip install "hitherto[neural]"'
            raise SpecError(("models", place), f'"{line.model}" needs Keras and JAX. {advice}')
        _check_params(line.model, line.params, ("models", place, "params"))
        for name, values in line.tune.items():
            for value in values:
                _check_params(line.model, {name: value}, ("models", place, "tune"))


def _check_params(model: str, params: dict[str, Any], place: tuple[str | int, ...]) -> None:
    try:
        MODELS[model].params.model_validate(params)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        cause = error.get("ctx", {}).get("error")
        within = cause.place if isinstance(cause, SpecError) else error["loc"][:1]
        raise SpecError(
            (*place, *within), str(cause or f"{error['input']!r} is not allowed. {error['msg']}.")
        ) from None
