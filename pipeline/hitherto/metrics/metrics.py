"""The registry of metrics. Validating a spec reads it, so the arithmetic is in `measures` and imported on use."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

PROBABILITY_PREFIX = "probability_"
CLASSES = ("binary", "multiclass")


@dataclass(frozen=True)
class Metric:
    words: str
    higher_is_better: bool
    targets: tuple[str, ...] = ()
    """The labels for which the function of the same name in `measures` computes it. A kind may have its own."""
    ranks: bool = False
    """Whether it depends only on the order of the predictions."""


METRICS = {
    "auc": Metric("AUC", True, ("binary",), ranks=True),
    "average_precision": Metric("average precision", True, ("binary",), ranks=True),
    "log_loss": Metric("log loss", False, CLASSES),
    "brier": Metric("Brier score", False, CLASSES),
    "precision_at_k": Metric("precision in the top k", True, ("binary",), ranks=True),
    "recall_at_k": Metric("recall in the top k", True, ("binary",), ranks=True),
    "lift_at_k": Metric("lift in the top k", True, ("binary",), ranks=True),
    "accuracy": Metric("accuracy", True, ("multiclass",)),
    "balanced_accuracy": Metric("balanced accuracy", True, ("multiclass",)),
    "macro_f1": Metric("macro F1", True, ("multiclass",)),
    "rmse": Metric("RMSE", False, ("number",)),
    "mae": Metric("MAE", False, ("number",)),
    "r2": Metric("R²", True, ("number",)),
    "mase": Metric("MASE", False),
    "smape": Metric("sMAPE", False),
    "wape": Metric("WAPE", False),
    "integrated_brier": Metric("integrated Brier score", False),
    "concordance": Metric("concordance", True),
    "log_likelihood": Metric("log-likelihood", True),
    "calibration_error": Metric("calibration error", False),
}
DEFAULT_METRIC = {"binary": "auc", "multiclass": "log_loss", "number": "rmse"}


def metrics_for(target: str) -> list[str]:
    return [name for name, metric in METRICS.items() if target in metric.targets]


def score(scored: "pd.DataFrame", target: str, top_k: float = 0.1) -> dict[str, float]:
    """Each metric of one model's predictions beside their known `label`. One that is undefined there is left out."""
    from hitherto.metrics.measures import Outcomes

    if scored.empty:
        return {}
    outcomes, predicted = Outcomes.of_frame(scored, target, top_k)
    return outcomes.scores(predicted, metrics_for(target))
