"""Every metric. Its arithmetic is the function of the same name in the module that scores that type of problem."""

from dataclasses import dataclass

from hitherto.errors import InputError, suggest
from hitherto.lazy import Lazy
from hitherto.spec.root import Spec

PROBABILITY_PREFIX = "probability_"
LABEL_TYPES = ("binary", "multiclass", "number")
CLASSES = ("binary", "multiclass")


@dataclass(frozen=True)
class Scoring:
    """How one type of problem is scored. That is a kind with metrics of its own, or else a type of label."""

    default: str
    module: str


SCORING = {
    "binary": Scoring("auc", "hitherto.metrics.measures"),
    "multiclass": Scoring("log_loss", "hitherto.metrics.measures"),
    "number": Scoring("rmse", "hitherto.metrics.measures"),
    "forecast": Scoring("mase", "hitherto.kinds.forecast.metrics"),
    "time_to_event": Scoring("integrated_brier", "hitherto.kinds.time_to_event.metrics"),
}


@dataclass(frozen=True)
class Metric:
    words: str
    higher_is_better: bool
    scores: tuple[str, ...]
    """The types of problem that have it: keys of `SCORING`."""
    ranks: bool = False
    """Whether it depends only on the order of the predictions."""


METRICS = {
    "integrated_brier": Metric("integrated Brier score", False, ("time_to_event",)),
    "concordance": Metric("concordance", True, ("time_to_event",), ranks=True),
    "log_likelihood": Metric("log-likelihood", True, ("time_to_event",)),
    "auc": Metric("AUC", True, ("binary", "time_to_event"), ranks=True),
    "average_precision": Metric("average precision", True, ("binary",), ranks=True),
    "log_loss": Metric("log loss", False, CLASSES),
    "brier": Metric("Brier score", False, (*CLASSES, "time_to_event")),
    "calibration_error": Metric("calibration error", False, ("time_to_event",)),
    "precision_at_k": Metric("precision in the top k", True, ("binary",), ranks=True),
    "recall_at_k": Metric("recall in the top k", True, ("binary",), ranks=True),
    "lift_at_k": Metric("lift in the top k", True, ("binary",), ranks=True),
    "accuracy": Metric("accuracy", True, ("multiclass",)),
    "balanced_accuracy": Metric("balanced accuracy", True, ("multiclass",)),
    "macro_f1": Metric("macro F1", True, ("multiclass",)),
    "mase": Metric("MASE", False, ("forecast",)),
    "rmsse": Metric("RMSSE", False, ("forecast",)),
    "smape": Metric("sMAPE", False, ("forecast",)),
    "wape": Metric("WAPE", False, ("forecast",)),
    "mae": Metric("MAE", False, ("number", "forecast")),
    "rmse": Metric("RMSE", False, ("number", "forecast", "time_to_event")),
    "r2": Metric("R²", True, ("number",)),
}


def metrics_for(scored: str) -> list[str]:
    """The metrics of one type of problem, the default first."""
    names = [name for name, metric in METRICS.items() if scored in metric.scores]
    return sorted(names, key=lambda name: name != SCORING[scored].default)


def function_for(metric: str, scored: str) -> Lazy:
    return Lazy(f"{SCORING[scored].module}:{metric}")


def main_metric(spec: Spec, target: str) -> str:
    """`predict.metric`, or the default for the kind and its type of label."""
    fitting = metrics_for(spec.predict.kind if spec.predict.kind in SCORING else target)
    metric = spec.predict.metric or fitting[0]
    if metric not in fitting:
        raise InputError(f'predict.metric: "{metric}" does not score a {target} label. {suggest("", fitting)}')
    return metric
