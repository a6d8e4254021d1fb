"""Outcomes that have stopped leave their labels unknown. This check makes sure that someone hears of it."""

import numpy as np
import pandas as pd

from hitherto.features.coverage import outcome_monitor
from hitherto.kinds.base import Kind
from hitherto.time.calendar import NEVER
from hitherto.time.rhythm import YEAR
from hitherto.verdict import Verdict

GRACE_DAYS = 7
MANY_OUTCOMES = 50


def feed_verdict(kind: Kind, labels: pd.DataFrame) -> Verdict:
    """Fails where some of these labels should have closed while the outcomes were silent."""
    question, calendar, until = kind.spec.predict, kind.calendar, kind.history.complete_until
    passed = Verdict("label_feed", True, f'No label here waits for "{question.of}" to come back.')
    if not kind.spec.label_window:
        return Verdict.unmeasured("label_feed", "An event's label that does not arrive is missing, never zero.")
    if (stopped := kind.coverage(None).stopped) == NEVER:
        return passed
    due, closes = calendar.stamp(kind.closing_times(np.array([stopped]), None)[0]), labels["label_known_at"]
    never_watched = closes.isna() & labels["as_of"].between(calendar.stamp(stopped), until, inclusive="left")
    affected = int((closes.between(due, until, inclusive="right") | never_watched).sum())
    if not affected or not _is_alarming(kind, calendar.day(stopped), (until - due).days):
        return passed
    last, silent = calendar.stamp(stopped - 1), calendar.day(calendar.instant(until)) - calendar.day(stopped)
    where = f" where {question.where}" if question.where else ""
    has_trickle = (outcome_monitor(kind.history).feed.days >= calendar.day(stopped)).any()
    amount = "next to nothing" if has_trickle else "nothing"
    message = (
        f'"{question.of}"{where} has had {amount} since {last:%Y-%m-%d}, {silent:,} days before `complete_until` '
        f"({until:%Y-%m-%d}), which its own rhythm cannot explain. {affected:,} labels reach into that time. "
        "Restore the feed, or set `complete_until` to when it stopped. If the pause is real, set "
        f"`longest_silence: {silent + 1}d` or more."
    )
    evidence = {"last": last.isoformat(), "silent_days": silent, "labels": affected}
    return Verdict("label_feed", False, message, evidence=evidence)


def _is_alarming(kind: Kind, stopped: int, days_overdue: int) -> bool:
    """A feed that has not seen every season yet may only be closed, so it must also have missed many outcomes."""
    if kind.spec.longest_silence:
        return True
    rhythm = outcome_monitor(kind.history).feed.before(stopped + days_overdue).rhythm()
    age = stopped - rhythm.days.min(initial=stopped - 1)
    missed = days_overdue * rhythm.counts.sum() / age
    return days_overdue > GRACE_DAYS and bool(age >= YEAR or missed >= MANY_OUTCOMES)
