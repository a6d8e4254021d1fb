"""Rules: what people would do without a model. A rule reads one score, which is a feature or the user's expression."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from hitherto.encoders.columns import spread_evenly
from hitherto.errors import InputError, blaming, suggest
from hitherto.expr.evaluate import evaluate_on
from hitherto.spec.expression import Expression
from hitherto.time.calendar import Calendar

Values = NDArray[np.float64]
Form = Literal["rising", "falling", "by value", "straight", "as it is"]
WORDS: dict[Form, str] = {
    "rising": "highest {}",
    "falling": "lowest {}",
    "by value": "the usual outcome by {}",
    "straight": "a straight line in {}",
    "as it is": "{}",
}
SCREENED_ROWS = 4000
PERIODS = 20
BINS = 32
SCREENING_BINS = 10
MIN_ROWS_A_BIN = 20
MAX_LEVELS = 30
# Keeps the order of rows to which a curve gives the same value, so that a rule ranks exactly as its score does.
TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Rule:
    of: str | Expression | None = None
    """None gives everyone the same."""
    form: Form = "by value"
    """How the score becomes a prediction. The first two are monotone curves."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.of.names if isinstance(self.of, Expression) else (self.of,) if self.of else ()

    def parameters(self, descriptions: Mapping[str, str]) -> dict[str, str]:
        """What a fit records of it."""
        if not isinstance(self.of, str):
            return {"rule": str(self.of or "the same for everyone")}
        return {"rule": WORDS[self.form].format(descriptions.get(self.of, self.of)), "feature": self.of}

    def score(self, features: pd.DataFrame, calendar: Calendar) -> pd.Series:
        if isinstance(self.of, Expression):
            with blaming("of", "models"):
                for name in set(self.of.names) - set(features.columns):
                    raise InputError(f'in "{self.of}": there is no feature "{name}". {suggest(name, features.columns)}')
                values = evaluate_on(features, self.of, calendar)
        elif self.of and not pd.api.types.is_numeric_dtype(features[self.of]):
            return features[self.of].astype("str")
        else:
            values = features[self.of].to_numpy(float) if self.of else np.full(len(features), np.nan)
        return pd.Series(np.where(np.isfinite(values), values, np.nan))


@dataclass(frozen=True)
class FittedRule:
    """A curve through `levels`, plus a straight line. It gives a column for each column of its targets."""

    rule: Rule
    calendar: Calendar
    knots: NDArray
    """Scores, or the names of a category."""
    levels: Values
    missing: Values
    """For a row with no score."""
    slope: float = 0.0
    tilt: float = 0.0

    @classmethod
    def fit(
        cls,
        rule: Rule,
        calendar: Calendar,
        features: pd.DataFrame,
        targets: Values,
        weights: Values,
        median: bool = False,
    ) -> "FittedRule":
        """`targets` has a line a row. With `median`, levels are their medians and not their means."""
        score, weights = rule.score(features, calendar), weights / weights.mean()
        known = score.notna().to_numpy()
        (missing,), _ = _levels(np.zeros(len(score), np.intp), targets, weights, median)
        if not known.any():
            return cls(rule, calendar, np.zeros(1), missing[None], missing)
        if not known.all():
            missing = _levels(known.astype(np.intp), targets, weights, median)[0][0]
        score, targets, weights = score[known], targets[known], weights[known]
        if not pd.api.types.is_numeric_dtype(score):
            codes, names = pd.factorize(score)
            return cls(rule, calendar, np.asarray(names), _levels(codes, targets, weights, median)[0], missing)

        values = score.to_numpy()
        if rule.form == "as it is":
            return cls(rule, calendar, np.zeros(1), np.zeros((1, 1)), missing, slope=1.0)
        if rule.form == "straight" and np.ptp(values):
            centre, level = np.average(values, weights=weights), np.average(targets, axis=0, weights=weights)
            slope = weights @ ((values - centre) * targets[:, 0]) / (weights @ (values - centre) ** 2)
            return cls(rule, calendar, np.zeros(1), level[None] - slope * centre, missing, slope)
        codes = np.unique(_bins(values, values, BINS), return_inverse=True)[1]
        levels, sizes = _levels(codes, targets, weights, median)
        fitted = cls(rule, calendar, pd.Series(values).groupby(codes).median().to_numpy(), levels, missing)
        if rule.form not in ("rising", "falling"):
            return fitted
        monotone = isotonic_regression(levels[:, 0], weights=sizes, increasing=rule.form == "rising").x
        return replace(fitted, levels=monotone[:, None], tilt=TIE_BREAK * (1 if rule.form == "rising" else -1))

    def predict(self, features: pd.DataFrame) -> Values:
        score = self.rule.score(features, self.calendar)
        if self.knots.dtype == object:
            return np.vstack([self.levels, self.missing])[pd.Index(self.knots).get_indexer(score)]
        values = score.to_numpy()[:, None]
        curve = np.column_stack([np.interp(values[:, 0], self.knots, level) for level in self.levels.T])
        order = np.arctan((values - np.median(self.knots)) / (np.ptp(self.knots) or 1))
        return np.where(np.isnan(values), self.missing, curve + np.abs(curve) * self.tilt * order + self.slope * values)


def shortlist(features: pd.DataFrame, targets: Values, weights: Values, columns: list[str], size: int) -> list[Rule]:
    """The features that explain most of the targets, each with its direction, the strongest first.

    The targets are measured from their period's mean, so that a feature gets no credit for telling the date.
    """
    rows = spread_evenly(len(features), SCREENED_ROWS)
    sample, targets, weights = features.iloc[rows], targets[rows], weights[rows] / weights[rows].mean()
    period = pd.factorize(sample["as_of"].rank(method="min") * PERIODS // (len(rows) + 1))[0]
    residuals = targets - _levels(period, targets, weights, median=False)[0][period]
    noise = np.average(residuals**2, axis=0, weights=weights**2).sum() * np.mean(weights**2)

    def explained(codes: NDArray[np.intp]) -> float:
        """The sum of squares between the groups, less what as many random groups would have."""
        sizes = np.bincount(codes, weights)
        squares = np.sum([np.bincount(codes, weights * column) ** 2 for column in residuals.T], axis=0)
        between = squares[sizes > 0] / sizes[sizes > 0]
        return between.sum() - noise * (len(between) - 1) if len(between) > 1 else -np.inf

    found: dict[Rule, float] = {}
    for name in columns:
        column = sample[name]
        if isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() <= MAX_LEVELS:
            found[Rule(name)] = explained(pd.factorize(column, use_na_sentinel=False)[0])
        elif pd.api.types.is_numeric_dtype(column) and (known := np.isfinite(values := column.to_numpy(float))).any():
            codes = np.where(known, 1 + _bins(values, values[known], SCREENING_BINS), 0)
            trend = (codes[known] - codes[known].mean()) * weights[known] @ residuals[known, 0]
            form: Form = "by value" if targets.shape[1] > 1 else "rising" if trend >= 0 else "falling"
            # Bins hide a heavy tail, which a straight line shows.
            line = np.where(known, values - np.average(values[known], weights=weights[known]), 0)
            along = (
                np.square((line * weights) @ residuals).sum() / (weights @ line**2)
                if np.ptp(values[known])
                else -np.inf
            )
            found[Rule(name, form)] = max(explained(codes), along - noise)
    ranked = sorted((rule for rule in found if np.isfinite(found[rule])), key=lambda rule: -found[rule])
    return ranked[:size] or [Rule()]


def _bins(values: Values, sample: Values, most: int) -> NDArray[np.intp]:
    """Each value's bin, where the bins hold about equal shares of `sample`, and equal values stay together."""
    count = np.clip(len(sample) // MIN_ROWS_A_BIN, 2, most)
    edges = np.sort(sample)[np.arange(1, count) * len(sample) // count]
    # A value that is commoner than a bin gets one of its own.
    repeated = edges[1:][np.diff(edges) == 0]
    return np.searchsorted(np.union1d(edges, np.nextafter(repeated, np.inf)), values, "right")


def _levels(codes: NDArray[np.intp], targets: Values, weights: Values, median: bool) -> tuple[Values, Values]:
    """For each code, the targets' median, or their mean with one row of the overall mean added; and its weight."""
    sizes = np.bincount(codes, weights).astype(float)
    if median:
        return pd.DataFrame(targets).groupby(codes).median().to_numpy(), sizes
    sums = np.column_stack([np.bincount(codes, column * weights) for column in targets.T])
    return (sums + sums.sum(axis=0) / sizes.sum()) / (sizes[:, None] + 1), sizes


def credit_inputs(rule: Rule, margins: Values, columns: list[str]) -> Values:
    """A rule's attributions: its margins, shared equally by the features that it reads."""
    return np.outer(margins, np.isin(columns, rule.inputs) / max(len(rule.inputs), 1))
