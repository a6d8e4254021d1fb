"""Whether a figure is in the range that earlier periods lead one to expect."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from hitherto.verdict import Verdict

EARLIER_PERIODS = 12
MIN_PERIODS = 3


class Figure(NamedTuple):
    cutoff: pd.Timestamp
    check: str
    what: str
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        value, low, high = (f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in (self.value, self.low, self.high))
        return f"{self.what} is {value}; earlier periods suggest {low} to {high}."


def range_verdicts(
    figures: list[Figure], cutoffs: Iterable[pd.Timestamp], checks: list[str]
) -> dict[pd.Timestamp, list[Verdict]]:
    """A verdict for each cutoff and check."""
    grouped: dict[tuple[pd.Timestamp, str], list[Figure]] = {}
    for figure in figures:
        grouped.setdefault((figure.cutoff, figure.check), []).append(figure)
    return {cutoff: [_verdict(check, grouped.get((cutoff, check), [])) for check in checks] for cutoff in cutoffs}


def _verdict(check: str, figures: list[Figure]) -> Verdict:
    if not figures:
        return Verdict.unmeasured(check, "Too little data, now or earlier, to compare.")
    outside = [figure for figure in figures if figure.value < figure.low or figure.value > figure.high]
    shown = outside or sorted(figures, key=lambda figure: -figure.value)[:1]
    message = " ".join(map(str, shown[:5]))
    evidence = {
        each.what: {"value": float(each.value), "low": float(each.low), "high": float(each.high)} for each in shown
    }
    return Verdict(check, not outside, message, evidence=evidence)
