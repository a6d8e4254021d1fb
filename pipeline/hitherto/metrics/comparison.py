"""What the backtest says about each model, and whether the differences between them are more than noise.

Every function takes the frame of metrics.csv: `cutoff`, `model`, `metric`, `value`, `rows`.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import METRICS
from hitherto.catalog.models import BASELINES, rule_titles
from hitherto.spec.duration import DAYS_IN, NO_TIME

if TYPE_CHECKING:
    from hitherto.spec import Spec

CONFIDENCE = 0.95
SUMMARY_COLUMNS = ["model", "metric", "cutoffs", "rows", "median", "p25", "p75", "mean", "row_weighted_mean"]


@dataclass(frozen=True)
class Comparison:
    """One model against another, on the cutoffs that scored both."""

    model: str
    against: str
    role: str
    """What `against` is: "baseline", the strongest "rule" (the baseline is one), "runner-up" or another "spec"."""
    metric: str
    cutoffs: int
    wins: int
    median: float
    against_median: float
    difference: float
    """The mean over cutoffs of the model's value minus the other's."""
    low: float | None
    high: float | None
    p_value: float | None
    """This and the 95% interval are None where there are too few independent periods for a test."""
    verdict: str
    """One of "better", "worse" and "no clear difference"."""


def split_holdout(metrics: pd.DataFrame, spec: "Spec") -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cutoffs that models may be compared on, and those of the final holdout, which are only reported."""
    if spec.training.holdout is None:
        return metrics, metrics.iloc[:0]
    month = pd.PeriodIndex(metrics["cutoff"].astype("str").str[:7], freq="M")
    start = pd.Period(spec.training.holdout, freq="M")
    # A cutoff whose labels reach into the holdout has seen part of it, and belongs to neither side.
    reach = (overlapping_cutoffs(spec) + 1) * spec.cutoffs.every.months
    gap = math.ceil(round(spec.label_window.gap.days / DAYS_IN["mo"], 1)) if spec.label_window else 0
    return metrics[month + reach + gap <= start], metrics[month >= start]


def summarise(metrics: pd.DataFrame) -> pd.DataFrame:
    """For each model and metric: the median and quartiles over cutoffs, and the mean by period and by row."""
    known = metrics.dropna(subset="value")
    groups = known.assign(total=known["value"] * known["rows"]).groupby(["model", "metric"], sort=False, observed=True)
    summary = groups.agg(
        cutoffs=("value", "size"), rows=("rows", "sum"), median=("value", "median"), mean=("value", "mean")
    ).assign(
        p25=groups["value"].quantile(0.25),
        p75=groups["value"].quantile(0.75),
        row_weighted_mean=groups["total"].sum() / groups["rows"].sum(),
    )
    return summary.reset_index()[SUMMARY_COLUMNS]


def overlapping_cutoffs(spec: "Spec") -> int:
    """How many later cutoffs share part of a cutoff's label windows: 2 for monthly cutoffs and a 3-month horizon."""
    horizon = spec.label_window.length if spec.label_window else NO_TIME
    every, points = spec.cutoffs.every, spec.cutoffs.points or spec.predict.step(spec.tables)
    last_row = every.days if spec.row_table else max(every.days - points.days, 0) if points else 0
    return max(math.ceil(round((last_row + horizon.days) / every.days, 1)) - 1, 0)


def compare(metrics: pd.DataFrame, metric: str, overlap: int = 0, rules: Collection[str] = ()) -> list[Comparison]:
    """Each model against the baseline, the strongest of `rules`, and the runner-up among the models that are no rules.

    Models come in order of their mean, the strongest first. `best` is nobody's runner-up, being made of the others.
    """
    values = metrics[metrics["metric"] == metric].pivot_table(
        index="cutoff", columns="model", values="value", observed=True
    )
    ranked = list(values.mean().sort_values(ascending=not METRICS[metric].higher_is_better, kind="stable").index)
    baseline = next((name for name in BASELINES if name in ranked), None)
    rule = next((name for name in ranked if name in rules), None)
    comparisons = []
    for model in (name for name in ranked if name != baseline):
        rivals = {"baseline": baseline}
        if model not in rules:
            runner_up = next((name for name in ranked if name not in (model, "best", baseline, *rules)), None)
            rivals |= {"rule": rule, "runner-up": runner_up}
        for role, against in rivals.items():
            if against and len(both := values[[model, against]].dropna()):
                comparisons.append(paired(both, role, metric, overlap))
    return comparisons


@dataclass(frozen=True)
class Period:
    """Some of the cutoffs: each model's `scores` over them, and the `verdict` on `best` against the strongest rule."""

    scores: pd.DataFrame
    comparison: list[Comparison]
    verdict: Comparison | None

    @classmethod
    def of(cls, metrics: pd.DataFrame, metric: str, spec: "Spec") -> "Period":
        found = compare(metrics, metric, overlapping_cutoffs(spec), rule_titles(spec)) if len(metrics) else []
        verdict = next((each for each in found if (each.model, each.role) == ("best", "rule")), None)
        return cls(summarise(metrics), found, verdict)


def paired_test(gaps: np.ndarray, overlap: int = 0) -> tuple[float, float, float] | None:
    """The 95% interval and two-sided p-value of the mean of paired differences in time order.

    Periods whose label windows overlap repeat each other's luck. So the variance takes in the autocovariances up to
    `overlap`, with the small-sample factor of Harvey, Leybourne and Newbold, and never falls below the plain t-test's.
    The degrees of freedom count only periods that do not overlap.
    """
    from scipy.stats import t

    count, mean = len(gaps), gaps.mean()
    freedom = count / (overlap + 1) - 1
    if freedom < 1:
        return None
    centred = gaps - mean
    squares = centred @ centred
    long_run = squares + 2 * sum(centred[lag:] @ centred[:-lag] for lag in range(1, overlap + 1))
    error = math.sqrt(max(long_run, squares) / ((count - overlap) * (count - overlap - 1)))
    margin = t.ppf((1 + CONFIDENCE) / 2, freedom) * error
    p_value = 2 * t.sf(abs(mean) / error, freedom) if error else mean == 0
    return float(mean - margin), float(mean + margin), float(p_value)


def paired(both: pd.DataFrame, role: str, metric: str, overlap: int) -> Comparison:
    """The first column against the second. `both` has a line for each cutoff, in order."""
    model, against = both.columns
    gaps = (both[model] - both[against]).to_numpy()
    gains = gaps if METRICS[metric].higher_is_better else -gaps
    low, high, p_value = paired_test(gaps, overlap) or (None, None, None)
    clear = p_value is not None and p_value < 1 - CONFIDENCE
    verdict = "no clear difference" if not clear else "better" if gains.mean() > 0 else "worse"
    wins, (own, other) = int((gains > 0).sum()), both.median().tolist()
    return Comparison(
        model, against, role, metric, len(gaps), wins, own, other, float(gaps.mean()), low, high, p_value, verdict
    )
