"""Checks on each cutoff's labels."""

from collections.abc import Mapping
from math import exp, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from hitherto.checks.expectations.ranges import EARLIER_PERIODS, MIN_PERIODS, Figure, range_verdicts
from hitherto.history import History
from hitherto.kinds.base import Kind
from hitherto.spec.links import clock_of
from hitherto.time.calendar import DAY, Instants
from hitherto.verdict import Verdict

# A feed is silent after a pause several times its longest of recent years, if it has had enough days to judge by.
SILENCE_FACTOR = 3
SHORTEST_SILENCE_DAYS = 7
MIN_DAYS = 20
RECENT_DAYS = 3 * 365
# Real outcomes come in waves, and dozens a month can drop to none. So the pause must also be long, or cost many.
LONG_SILENCE_DAYS = 60
MANY_OUTCOMES = 100
# A steady feed that has seen every season is silent sooner: after a clear record pause that chance cannot explain.
RECORD_FACTOR = 1.5
LEAST_CHANCE = 1e-5


class _Silence(NamedTuple):
    last: pd.Timestamp
    days: int
    usual_days: int


def label_verdicts(kind: Kind, labels: Mapping[pd.Timestamp, pd.DataFrame]) -> dict[pd.Timestamp, list[Verdict]]:
    """`label_rate`, against the earlier cutoffs in `labels`, and `label_feed`, for each cutoff."""
    closed = {cutoff: frame[frame["label"].notna()] for cutoff, frame in sorted(labels.items())}
    verdicts = range_verdicts(_figures(kind, closed), closed, ["label_rate"])
    silence = _silence(kind.history)
    return {
        cutoff: [*verdicts[cutoff], _feed_verdict(kind.history, frame, silence)] for cutoff, frame in closed.items()
    }


def _figures(kind: Kind, closed: dict[pd.Timestamp, pd.DataFrame]) -> list[Figure]:
    rates = [kind.label_rates(frame) if len(frame) else {} for frame in closed.values()]
    figures = []
    for index, cutoff in enumerate(closed):
        for what, rate in rates[index].items():
            earlier = [each[what] for each in rates[max(0, index - EARLIER_PERIODS) : index] if what in each]
            if len(earlier) >= MIN_PERIODS:
                least, most = min(each.mean for each in earlier), max(each.mean for each in earlier)
                chance = 3 * max(each.deviation for each in (*earlier, rate)) / sqrt(rate.rows)
                margin = (most - least) / 2 + chance
                low = max(0, least - margin) if min(least, rate.mean) >= 0 else least - margin
                figures.append(Figure(cutoff, "label_rate", what, rate.mean, low, most + margin))
    return figures


def _silence(history: History) -> _Silence | None:
    """The pause in the outcomes before `complete_until`, where it is too long to be chance."""
    spec, calendar = history.spec, history.calendar
    table = history.tables[spec.predict.table]
    if not spec.label_window or table.spec.static or table.spec.ahead:
        return None  # An event's label that does not arrive is missing, never zero.
    end = calendar.instant(history.complete_until)
    known = table.revealed.get(clock_of(spec, table.name, spec.predict.column) or "", table.known)
    known = known[known < end]
    if not len(known):
        return None
    last = int(known.max())
    days = np.sort(pd.unique((last - known) // DAY))
    silent, usual = (end - last) // DAY, int(np.diff(days[: np.searchsorted(days, RECENT_DAYS) + 1]).max(initial=1))
    if spec.longest_silence:
        too_long = silent > spec.longest_silence.days
    else:
        unusual = len(days) >= MIN_DAYS and silent > max(SILENCE_FACTOR * usual, SHORTEST_SILENCE_DAYS)
        year = min(365, days[-1] + 1)
        expected = silent * np.count_nonzero(known > last - year * DAY) / year
        too_long = unusual and bool(silent >= LONG_SILENCE_DAYS or expected >= MANY_OUTCOMES)
        if days[-1] >= 365 and RECORD_FACTOR * usual < silent < 365:
            too_long |= _chance_of_pause(days, silent) < LEAST_CHANCE
    return _Silence(calendar.stamp(last), silent, min(usual, silent - 1)) if too_long else None


def _chance_of_pause(days: Instants, length: int) -> float:
    """How likely `length` days without an outcome are. `days` are those that had one, counted back from the last.

    Days are counted, not outcomes, so that a batch is one piece of evidence. Their number in such a stretch is taken
    to be negative binomial, with last year's mean and variance: the more it has swung, the likelier a pause is.
    """
    counts = np.convolve(np.isin(np.arange(365), days), np.ones(length), "valid")
    mean, variance = counts.mean(), counts.var()
    return (mean / variance) ** (mean**2 / (variance - mean)) if variance > mean else exp(-mean)


def _feed_verdict(history: History, closed: pd.DataFrame, silence: _Silence | None) -> Verdict:
    outcome = history.spec.predict.of
    if silence is None:
        return Verdict("label_feed", True, f'"{outcome}" shows no unusual silence before `complete_until`.')
    affected = int((closed["label_known_at"] > silence.last + pd.Timedelta(days=silence.usual_days)).sum())
    evidence = {"last": silence.last.isoformat(), "silent_days": silence.days, "labels": affected}
    if not affected:
        message = f'"{outcome}" is silent since {silence.last:%Y-%m-%d}, but no label here closed in that time.'
    else:
        message = (
            f'"{outcome}" has had nothing since {silence.last:%Y-%m-%d}, {silence.days:,} days before `complete_until` '
            f"({history.complete_until:%Y-%m-%d}); earlier pauses lasted up to {silence.usual_days:,}. {affected:,} "
            "labels would count that as nothing happening. Restore the feed, or set `complete_until` to when it "
            f"stopped. If the pause is real, set `longest_silence: {silence.days + 1}d` or more."
        )
    return Verdict("label_feed", not affected, message, evidence=evidence)
