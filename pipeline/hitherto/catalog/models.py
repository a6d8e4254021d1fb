"""Every model. A general one is a function that returns a scikit-learn estimator, and works in every kind."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from hitherto.lazy import Lazy
from hitherto.spec.base import Section
from hitherto.spec.models import (
    ArimaParams,
    BoostedParams,
    LinearParams,
    NetworkParams,
    NoParams,
    PretrainedParams,
    WeibullParams,
)
from hitherto.spec.root import Spec
from hitherto.spec.training import ModelSpec

SEED = 0
BASELINES = ("baseline", "null")
DEFAULT_MODELS = ("baseline", "rule", "ets", "linear", "boosted")
"""Each kind gets those that work in it."""

_dummy, _ensemble = Lazy("sklearn.dummy:"), Lazy("sklearn.ensemble:")
_linear, _boosting = Lazy("hitherto.learn.linear:"), Lazy("hitherto.learn.boosting:")


@dataclass(frozen=True)
class Task:
    """What a general model may suit its estimator to."""

    target: str
    metric: str
    rows: int

    @property
    def classifies(self) -> bool:
        return self.target != "number"


@dataclass(frozen=True)
class Variant:
    """A kind's own form of a model."""

    build: Lazy
    params: type[Section] = NoParams
    extra: str | None = None
    """The optional dependencies that it needs."""


@dataclass(frozen=True)
class Model:
    make: Callable[[Task], Any] | None = None
    """Returns a scikit-learn estimator. None for `rule`, and for a model that exists only as `variants`."""
    family: Literal["linear", "forest", "boosted"] | None = None
    """Which default encoding it gets. None reads no features."""
    search: Callable[[Task], list[dict[str, Any]]] | None = None
    """Settings to try on the inner splits, the safest first. `params` and `tune` overrule them."""
    keeps_level: bool = True
    """Whether its mean probability is right by construction, so that calibration need only set its confidence."""
    params: type[Section] | None = None
    """Checks its `params` without importing the estimator. Default: the estimator is asked."""
    variants: dict[str, Variant] = field(default_factory=dict)
    """By kind. Any other kind uses `make`."""
    is_rule: bool = False
    """People could do it without a model, so the verdict is against the strongest of these."""


MODELS: dict[str, Model] = {}


def model(*names: str, **traits: Any) -> Callable[[Callable[[Task], Any]], Callable[[Task], Any]]:
    def register(make: Callable[[Task], Any]) -> Callable[[Task], Any]:
        MODELS.update(dict.fromkeys(names, Model(make, **traits)))
        return make

    return register


def _forecast(name: str, params: type[Section] = NoParams, extra: str | None = None) -> dict[str, Variant]:
    return {"forecast": Variant(Lazy(f"hitherto.kinds.forecast.{name}"), params, extra)}


def _survival(name: str, params: type[Section] = NoParams, extra: str | None = None) -> dict[str, Variant]:
    return {"time_to_event": Variant(Lazy(f"hitherto.kinds.time_to_event.{name}"), params, extra)}


def _penalties(*penalties: float) -> Callable[[Task], list[dict[str, Any]]]:
    return lambda task: [{"penalty": penalty} for penalty in penalties]


def _linear_search(task: Task) -> list[dict[str, Any]]:
    """Where features drift, a heavy penalty and clipped inputs keep a model from extrapolating."""
    pairs: list[tuple[float, float | None]] = [(0.3, 4.0), (2.0, 2.0), (0.3, 2.0), (0.03, 4.0), (0.003, 4.0)]
    if not task.classifies:
        pairs[3:] = [(0.3, None), (0.03, 4.0), (0.02, None), (0.003, 4.0), (0.001, None)]
    pairs.append((0.0001, None))
    return [{"penalty": penalty, "clip": clip} for penalty, clip in pairs]


def _boosted_search(task: Task) -> list[dict[str, Any]]:
    """Noisy labels want cautious trees. The bold ones are tried only if those were still learning when they stopped."""
    damping = int(min(50, task.rows / 20 + 1))
    columns = 40 if task.rows > 12_000 else 60
    return [
        {"max_features": "sqrt", "min_samples_leaf": damping, "l2_regularization": damping, "max_columns": columns},
        {
            "max_features": 0.5,
            "min_samples_leaf": 10,
            "l2_regularization": 1,
            "learning_rate": 0.1,
            "max_leaf_nodes": 24,
        },
    ]


@model(
    "baseline",
    "null",
    params=NoParams,
    is_rule=True,
    variants=_forecast("local:SeasonalNaive") | _survival("estimators:KaplanMeier"),
)
def constant(task: Task) -> Any:
    """The training rows' rate or mean (their median, under `mae`) for everyone."""
    if task.classifies:
        return _dummy.DummyClassifier()
    return _dummy.DummyRegressor(strategy="median" if task.metric == "mae" else "mean")


@model(
    "linear",
    family="linear",
    search=_linear_search,
    params=LinearParams,
    variants=_survival("estimators:WeibullRegression", WeibullParams),
)
def linear(task: Task) -> Any:
    """Logistic or linear regression with a ridge penalty. Under `mae`, it fits the median."""
    return _linear.LinearClassifier() if task.classifies else _linear.LinearRegressor(median=task.metric == "mae")


@model("elastic_net", family="linear", search=_penalties(0.03, 0.003), params=LinearParams)
def elastic_net(task: Task) -> Any:
    """Logistic or linear regression with a penalty that sets the weakest features' weights to zero."""
    return _linear.LinearClassifier(l1_ratio=0.5) if task.classifies else _linear.LinearRegressor(l1_ratio=0.5)


@model("online", family="linear", search=_penalties(0.03, 0.001), keeps_level=False, params=LinearParams)
def online(task: Task) -> Any:
    """A linear model learned a row at a time, for wide and sparse features such as hashed ones."""
    if task.classifies:
        return _linear.LinearClassifier(passes=10)
    return _linear.LinearRegressor(passes=10, median=task.metric == "mae")


@model("forest", family="forest", keeps_level=False)
def forest(task: Task) -> Any:
    """A random forest."""
    shared = {"min_samples_leaf": 5 if task.rows < 5000 else 10, "max_samples": 10_000 if task.rows > 20_000 else None}
    if task.classifies:
        return _ensemble.RandomForestClassifier(200, criterion="log_loss", **shared)
    return _ensemble.RandomForestRegressor(200, max_features="sqrt", **shared)


@model(
    "boosted",
    family="boosted",
    search=_boosted_search,
    params=BoostedParams,
    variants=_survival("hazard:BoostedHazard", BoostedParams),
)
def boosted(task: Task) -> Any:
    """Gradient-boosted trees, with as many rounds as the inner splits favour. Under `mae`, they fit the median."""
    return _boosting.BoostedClassifier() if task.classifies else _boosting.BoostedRegressor(median=task.metric == "mae")


MODELS |= {
    "rule": Model(params=NoParams, is_rule=True),
    "naive": Model(variants=_forecast("local:Naive"), is_rule=True),
    "seasonal_naive": Model(variants=_forecast("local:SeasonalNaive"), is_rule=True),
    "ets": Model(variants=_forecast("local:Smoothed")),
    "theta": Model(variants=_forecast("local:Local")),
    "arima": Model(variants=_forecast("local:Local", ArimaParams)),
    "pretrained": Model(variants=_forecast("pretrained:Pretrained", PretrainedParams, extra="pretrained")),
    "wtte_rnn": Model(variants=_survival("network:WeibullNetwork", NetworkParams, extra="neural")),
}


def models_for(kind: str) -> list[str]:
    return [name for name, entry in MODELS.items() if entry.make or kind in entry.variants or not entry.variants]


def variant_of(name: str, kind: str) -> Variant | None:
    """The kind's own form of a model. None where it uses the general estimator, as for any import path."""
    return MODELS[name].variants.get(kind) if name in MODELS else None


def model_specs(spec: Spec) -> list[ModelSpec]:
    """The spec's models or the defaults. `best` may be listed, but is always added."""
    listed = [line for line in spec.models or () if line.model != "best"]
    return listed or [ModelSpec(model=name) for name in DEFAULT_MODELS if name in models_for(spec.predict.kind)]


def rule_titles(spec: Spec) -> list[str]:
    return [line.title for line in model_specs(spec) if line.model in MODELS and MODELS[line.model].is_rule]
