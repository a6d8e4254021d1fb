"""Warnings that a cutoff no longer looks like what its model learned from, or scores worse than usual."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.verdict import Verdict

LARGE_SHIFT = 0.25  # The customary bound on the population stability index (PSI).
MIN_ROWS = 30
MIN_MONTHS = 3
MIN_SCORES = 6
_DECILES = np.linspace(0.1, 0.9, 9)


@dataclass(frozen=True)
class Profile:
    """How one column was distributed in the training rows."""

    bins: NDArray[np.float64] | list[str]
    """The upper edges of a number's bins, or a category's commonest values."""
    counts: NDArray[np.intp]
    usual: float
    """The largest shift that any month of the training rows showed. Seasons and ageing are not news."""
    latest: NDArray[np.intp]
    """The counts of the latest training month."""
    usual_step: float
    """The largest shift from one training month to the next. Clocks and running totals take such a step each month."""


def profile(values: pd.DataFrame, as_of: pd.Series) -> dict[str, Profile]:
    """The profile of each number and category among `values`. None until they show how months usually differ."""
    months, distinct = pd.factorize(as_of.dt.year * 12 + as_of.dt.month, sort=True)
    if len(distinct) < MIN_MONTHS:
        return {}
    profiles = {}
    for name, column in values.select_dtypes(["number", "category"]).items():
        bins = _choose_bins(column)
        size = len(bins) + 2
        counts = np.bincount(months * size + _bin(column, bins), minlength=len(distinct) * size).reshape(-1, size)
        usual, usual_step = _shift(counts, counts.sum(axis=0)).max(), _shift(counts[1:], counts[:-1]).max()
        profiles[str(name)] = Profile(bins, counts.sum(axis=0), float(usual), counts[-1], float(usual_step))
    return profiles


def drift_verdict(check: str, profiles: dict[str, Profile], values: pd.DataFrame) -> Verdict:
    """Warns of each column that is far from the training rows, and from their latest month too.

    Far is by a large amount, and by twice as much as any training month was.
    """
    if not profiles:
        return Verdict.unmeasured(check, f"Drift is judged against {MIN_MONTHS} months of training rows, or more.")
    if len(values) < MIN_ROWS:
        return Verdict.unmeasured(check, f"{len(values)} rows are too few to show drift.")
    counts = {
        name: np.bincount(_bin(values[name], past.bins), minlength=len(past.counts)) for name, past in profiles.items()
    }
    shifts = {name: round(float(_shift(counts[name], past.counts)), 3) for name, past in profiles.items()}

    def has_drifted(name: str) -> bool:
        past = profiles[name]
        step = float(_shift(counts[name], past.latest))
        return shifts[name] > max(LARGE_SHIFT, 2 * past.usual) and step > max(LARGE_SHIFT, 2 * past.usual_step)

    ranked = sorted(shifts, key=lambda name: -shifts[name])
    drifted = list(filter(has_drifted, ranked))
    evidence = {"psi": {name: shifts[name] for name in (drifted or ranked)[:10]}, "drifted": len(drifted)}
    if not drifted:
        return Verdict(check, True, "No unusual shift from the training rows.", evidence)
    named = ", ".join(f'"{name}" (PSI {shifts[name]:.2f})' for name in drifted[:3])
    others = f" and {len(drifted) - 3} more" if len(drifted) > 3 else ""
    message = f"Unlike the training rows: {named}{others}. Check whether a source has changed or stopped."
    return Verdict(check, False, message, evidence)


def metric_verdict(metric: str, values: pd.Series, higher_is_better: bool) -> Verdict:
    """Warns where the last of `values`, indexed by cutoff, is far on the bad side of the earlier ones."""
    values = values.dropna()
    if len(values) <= MIN_SCORES:
        message = f"The usual range of {metric} needs {MIN_SCORES} earlier scored cutoffs."
        return Verdict.unmeasured("metric_drift", message)
    latest, earlier = float(values.iloc[-1]), values.iloc[:-1]
    lower, upper = earlier.quantile([0.25, 0.75])
    reach = max(2 * (upper - lower), 0.02 * abs(earlier.median()))
    low, high = float(lower - reach), float(upper + reach)
    passed = latest >= low if higher_is_better else latest <= high
    message = (
        f"{metric} at {values.index[-1]} is {latest:.4g}, {'no worse' if passed else 'worse'} than its usual range "
        f"of {low:.4g} to {high:.4g}."
    )
    evidence = {"cutoff": values.index[-1], "value": latest, "low": low, "high": high}
    return Verdict("metric_drift", passed, message, evidence)


def _choose_bins(column: pd.Series) -> NDArray[np.float64] | list[str]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return list(column.astype("str").value_counts().index[:15])
    numbers = column.to_numpy(float)
    numbers = np.sort(numbers[np.isfinite(numbers)])
    return np.unique(numbers[(_DECILES * len(numbers)).astype(int)]) if len(numbers) else numbers


def _bin(column: pd.Series, bins: NDArray[np.float64] | list[str]) -> NDArray[np.intp]:
    """Each value's bin. The last but one holds what no other does, and the last holds the missing."""
    if isinstance(bins, list):
        found = pd.Index(bins, dtype="str").get_indexer(pd.Index(column.astype("str"))) % (len(bins) + 1)
    else:
        found = np.searchsorted(bins, column.to_numpy(float))
    return np.where(column.isna(), len(bins) + 1, found)


def _shares(counts: NDArray[Any]) -> NDArray[np.float64]:
    """An empty bin counts as a small one, which keeps the logarithm finite."""
    return np.maximum(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1), 0.005)


def _shift(counts: NDArray[Any], earlier: NDArray[Any]) -> NDArray[np.float64]:
    """The PSI between two sets of counts, less what so few rows would show by chance."""
    shares, expected = _shares(counts), _shares(earlier)
    scarcity = 1 / np.maximum(counts.sum(axis=-1), 1) + 1 / np.maximum(earlier.sum(axis=-1), 1)
    by_chance = 3 * (np.count_nonzero(expected > 0.005, axis=-1) - 1) * scarcity
    return np.maximum(((shares - expected) * np.log(shares / expected)).sum(axis=-1) - by_chance, 0)
