"""Whether a figure is in the range that earlier periods lead one to expect."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from hitherto.checks.expectations.gx import expectation, validate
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


def warnings_on(
    figures: list[Figure], cutoffs: Iterable[pd.Timestamp], checks: list[str]
) -> dict[pd.Timestamp, list[Verdict]]:
    """A verdict for each cutoff and check. All figures go through one validation, a row each."""
    unusual = _out_of_range(figures) if figures else set()
    grouped: dict[tuple[pd.Timestamp, str], list[Figure]] = {}
    for figure in figures:
        grouped.setdefault((figure.cutoff, figure.check), []).append(figure)
    return {
        cutoff: [_verdict(check, grouped.get((cutoff, check), []), unusual) for check in checks] for cutoff in cutoffs
    }


def _out_of_range(figures: list[Figure]) -> set[Figure]:
    bounds = [
        expectation("column_pair_values_a_to_be_greater_than_b", {"column_A": a, "column_B": b, "or_equal": True})
        for a, b in (("value", "low"), ("high", "value"))
    ]
    frame = pd.DataFrame(figures)[["value", "low", "high"]]
    size = 200  # The most rows that a result lists.
    return {
        figures[row]
        for start in range(0, len(frame), size)
        for finding in validate(frame.iloc[start : start + size], bounds, "COMPLETE")
        for row in finding.result["unexpected_index_list"]
    }


def _verdict(check: str, figures: list[Figure], unusual: set[Figure]) -> Verdict:
    odd = [figure for figure in figures if figure in unusual]
    shown = odd or sorted(figures, key=lambda figure: -figure.value)[:1]
    message = " ".join(map(str, shown[:5])) or "Too little data, now or earlier, to compare."
    evidence = {
        each.what: {"value": float(each.value), "low": float(each.low), "high": float(each.high)} for each in shown
    }
    return Verdict(check, not odd, message, blocking=False, evidence=evidence)
