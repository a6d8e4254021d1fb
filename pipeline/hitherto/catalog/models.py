"""The built-in models for binary, multi-class and numeric labels. A new model is one decorated function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from hitherto.errors import suggest
from hitherto.metrics.metrics import METRICS
from hitherto.spec.base import SpecError
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.spec.root import Spec

SEED = 0
DEFAULT_MODELS = ("baseline", "linear", "boosted")
MAX_COMBINATIONS = 1000


@dataclass(frozen=True)
class Task:
    """What a factory may suit its estimator to."""

    target: str
    metric: str
    rows: int

    @property
    def classifies(self) -> bool:
        return self.target != "number"


@dataclass(frozen=True)
class Model:
    make: Callable[[Task], Any]
    """Returns a scikit-learn estimator. Its docstring describes the model."""
    family: Literal["linear", "forest", "boosted"] | None
    """Which default encoding it gets. None reads no features."""
    search: Callable[[Task], list[dict[str, Any]]] | None = None
    """Settings to try on the inner splits, the safest first. `params` and `tune` overrule them."""
    keeps_level: bool = True
    """Whether its mean probability is right by construction, so that calibration need only set its confidence."""


MODELS: dict[str, Model] = {}


def model(*names: str, **traits: Any) -> Callable[[Callable[[Task], Any]], Callable[[Task], Any]]:
    def register(make: Callable[[Task], Any]) -> Callable[[Task], Any]:
        MODELS.update(dict.fromkeys(names, Model(make, **traits)))
        return make

    return register


def _penalties(*penalties: float) -> Callable[[Task], list[dict[str, Any]]]:
    return lambda task: [{"penalty": penalty} for penalty in penalties]


def _linear_search(task: Task) -> list[dict[str, Any]]:
    """Where features drift, a heavy penalty and clipped inputs keep a model from extrapolating."""
    pairs = [(0.3, 4.0), (2.0, 2.0), (0.3, 2.0), (0.03, 4.0), (0.003, 4.0), (0.0001, None)]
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


@model("baseline", "null", family=None)
def constant(task: Task) -> Any:
    """The training rows' rate or mean (their median, under `mae`) for everyone."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    if task.classifies:
        return DummyClassifier()
    return DummyRegressor(strategy="median" if task.metric == "mae" else "mean")


@model("linear", family="linear", search=_linear_search)
def linear(task: Task) -> Any:
    """Logistic or linear regression with a ridge penalty. Under `mae`, it fits the median."""
    from hitherto.learn.linear import LinearClassifier, LinearRegressor

    return LinearClassifier() if task.classifies else LinearRegressor(median=task.metric == "mae")


@model("elastic_net", family="linear", search=_penalties(0.03, 0.003))
def elastic_net(task: Task) -> Any:
    """Logistic or linear regression with a penalty that sets the weakest features' weights to zero."""
    from hitherto.learn.linear import LinearClassifier, LinearRegressor

    return LinearClassifier(l1_ratio=0.5) if task.classifies else LinearRegressor(l1_ratio=0.5)


@model("online", family="linear", search=_penalties(0.03, 0.001), keeps_level=False)
def online(task: Task) -> Any:
    """A linear model learned a row at a time, for wide and sparse features such as hashed ones."""
    from hitherto.learn.linear import LinearClassifier, LinearRegressor

    return LinearClassifier(passes=10) if task.classifies else LinearRegressor(passes=10, median=task.metric == "mae")


@model("forest", family="forest", keeps_level=False)
def forest(task: Task) -> Any:
    """A random forest."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    shared = {"min_samples_leaf": 5 if task.rows < 5000 else 10, "max_samples": 10_000 if task.rows > 20_000 else None}
    if task.classifies:
        return RandomForestClassifier(200, criterion="log_loss", **shared)
    return RandomForestRegressor(200, max_features="sqrt", **shared)


@model("boosted", family="boosted", search=_boosted_search)
def boosted(task: Task) -> Any:
    """Gradient-boosted trees, with as many rounds as the inner splits favour. Under `mae`, they fit the median."""
    from hitherto.learn.boosting import BoostedClassifier, BoostedRegressor

    return BoostedClassifier() if task.classifies else BoostedRegressor(median=task.metric == "mae")


def model_specs(spec: "Spec") -> list[ModelSpec]:
    """The spec's models or the defaults. `best` may be listed, but is always added."""
    listed = [line for line in spec.models or () if line.model != "best"]
    return listed or [ModelSpec(model=name) for name in DEFAULT_MODELS]


def is_import_path(name: str) -> bool:
    return "." in name or ":" in name


def check_models(spec: "Spec") -> None:
    """Raises a `SpecError` at a model, a metric or a training setting that cannot work."""
    _check_training(spec)
    titles = [line.title for line in spec.models or ()]
    for place, line in enumerate(spec.models or ()):
        if line.title in titles[:place] or (line.title == "best") != (line.model == "best"):
            raise SpecError(
                ("models", place), f'the name "{line.title}" is taken. Give this model a `name` of its own.'
            )
        _check_search(spec, place, line)
    if spec.predict.kind not in ("window", "event"):
        return
    metrics = [name for name, metric in METRICS.items() if metric.targets]
    if spec.predict.metric and spec.predict.metric not in metrics:
        advice = suggest(spec.predict.metric, metrics)
        raise SpecError(("predict", "metric"), f'"{spec.predict.metric}" is not a metric. {advice}')
    for place, line in enumerate(spec.models or ()):
        if line.model not in (*MODELS, "best") and not is_import_path(line.model):
            advice = f"{suggest(line.model, MODELS)} An import path, such as sklearn.svm.SVC, works too."
            raise SpecError(("models", place), f'"{line.model}" is not a model. {advice}')


def _check_search(spec: "Spec", place: int, line: ModelSpec) -> None:
    combinations = 1
    for name, values in line.tune.items():
        combinations *= len(values)
        if not values:
            raise SpecError(("models", place, "tune", name), "there is no value to try. List one or more.")
        if name in line.params:
            raise SpecError(("models", place, "tune", name), "this is fixed in `params` too. Keep one of them.")
    if spec.training.tuning.search == "grid" and combinations > MAX_COMBINATIONS:
        raise SpecError(
            ("models", place, "tune"),
            f"{combinations:,} combinations are more than the limit of {MAX_COMBINATIONS:,}. "
            "List fewer, or set training.tuning.search to random.",
        )


def _check_training(spec: "Spec") -> None:
    training, first = spec.training, spec.cutoffs.score_from
    if training.every and spec.row_table:
        raise SpecError(
            ("training", "every"), "rows made from events are not snapshots, and cannot be thinned. Remove it."
        )
    if training.holdout and first and training.holdout < first:
        raise SpecError(
            ("training", "holdout"),
            f"{training.holdout} is before the first model, at score_from {first}. Start the holdout later.",
        )
