"""Tells a trace of later events from a cause of them.

Both agree with what happened. But a cause, such as a shipping mode, was there before the events: it is as well informed
about those that the export does not hold yet as about those that it does. A trace, such as a count of orders, was
worked out from the export, and fits its last state and no other. So each column is fitted twice: to the last state, and
to the state when each row had half its present age. Watching for twice as long sharpens the view of a cause by a
limited amount. A column that gains far more is a trace.

Every array here has a value for each row, and the rows are in order of age, the youngest first.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaincc

# The limit is reached by a perfect cause, and cohorts are never quite even, so a trace must beat it by this factor.
MARGIN = 0.4
BY_CHANCE = 1e-3
NEIGHBOURS = 4
YOUNGEST_STRATUM = 32
# A rule is exact if it leaves this share of what age leaves. A flag that is wrong in 3 rows of 100 does.
EXACT = 0.12
MIN_EXAMPLES = 20


@dataclass(frozen=True)
class Fit:
    """How far each row is from what a rule says of it."""

    last: NDArray
    """By the export's last state."""
    halfway: NDArray
    """By the state at half the row's age."""
    blind: NDArray
    """By no state at all."""
    is_graded: bool = False
    """The errors are distances. Twice the data halves those at best, but can square a share of wrong classes."""

    def beats_any_cause(self) -> bool:
        """Whether the last state leaves significantly fewer errors than a cause would, among rows of like age."""
        strata = _age_strata(len(self.last))
        halfway, blind = np.bincount(strata, self.halfway), np.bincount(strata, self.blind)
        share = np.divide(halfway, blind, out=np.zeros(len(blind)), where=blind > 0)
        least = MARGIN * np.sum(np.minimum(halfway, blind) * share.clip(0.5 if self.is_graded else 0, 1))
        if least <= self.last.sum():
            return False
        # In units of a typical error, their sum varies as a Poisson count does.
        unit = np.sum(self.halfway**2) / self.halfway.sum()
        return bool(gammaincc(self.last.sum() / unit + 1, least / unit) < BY_CHANCE)


def is_exact(errors: NDArray, by_age: NDArray, young: NDArray[np.bool_], share: float = EXACT) -> bool:
    """Whether a rule holds nearly everywhere, and no less among the rows that are too young to have had their event."""
    if np.count_nonzero(by_age) < MIN_EXAMPLES or errors.sum() > share * by_age.sum():
        return False
    usual = errors[~young].sum() / max(np.count_nonzero(~young), 1)
    return bool(errors[young].sum() <= (3 * usual + by_age.mean() / 20) * young.sum())


def errors_along(values: NDArray, fact: NDArray, within: NDArray | None = None) -> NDArray:
    """For each line of `values`, the variance that is left at each row once the rows are put in order of `fact`.

    It is the product of a row's distances from its neighbours on either side. That is 0 all along a function of the
    fact which only rises, falls or steps, whatever its shape. Rows with the same fact stay in order of age. With
    `within`, each group may have a function of its own.
    """
    order = np.lexsort([fact] if within is None else [fact, within])
    ordered, inner = values[:, order], slice(NEIGHBOURS, -NEIGHBOURS)
    width = len(order) - NEIGHBOURS + 1
    means = np.mean([ordered[:, start : start + width] for start in range(NEIGHBOURS)], axis=0)
    before, after = ordered[:, inner] - means[:, : -NEIGHBOURS - 1], ordered[:, inner] - means[:, NEIGHBOURS + 1 :]
    errors = np.zeros_like(values)
    errors[:, order[inner]] = np.maximum(before * after, 0)
    return errors


def is_smooth(values: NDArray, fact: NDArray, within: NDArray | None = None) -> bool:
    """Whether a rule carries over from one value of the fact to the next.

    Rows that share a date often share much else, as a customer's invoices do. That is no rule.
    """
    distinct = np.flatnonzero(~pd.DataFrame({"fact": fact, "within": within}).duplicated())
    if len(distinct) <= 2 * NEIGHBOURS:
        return True
    errors = errors_along(values[:, distinct], fact[distinct], None if within is None else within[distinct])
    return bool(errors.mean() <= MARGIN * values[:, distinct].var())


def least_errors(values: NDArray, facts: list[NDArray], within: NDArray | None = None) -> NDArray:
    """For each line of `values`, its errors along the fact that explains it best."""
    best = errors_along(values, facts[0], within)
    for fact in facts[1:]:
        errors = errors_along(values, fact, within)
        better = errors.sum(axis=1) < best.sum(axis=1)
        best[better] = errors[better]
    return best


def _age_strata(rows: int) -> NDArray[np.intp]:
    """Each stratum is twice the size of the one before, since what is quick to happen shows only in young rows."""
    return np.log2(np.arange(rows) // YOUNGEST_STRATUM + 1).astype(np.intp)
