"""Signs that an export was taken before the last of its dates: in mid-day, in mid-period or during a notice."""

import numpy as np
import pandas as pd

from hitherto.spec.duration import Duration
from hitherto.time.calendar import DAY, NEVER, Calendar, Instants
from hitherto.time.rhythm import Floats, Rhythm
from hitherto.time.table import Table

WEEKS_COMPARED = 8
DAYS_COMPARED = 400
SEASONS = (1, 4, 5, 6, 7, 12, 24, 52, 168)
"""In days or periods with rows: none, quarters, three lengths of week, months, hours, weeks, and hours of a week."""
MIN_COMPARISONS = 6
NOTICE_ODDS = 100
"""Later dates are taken for notice only if that explains them this many times better."""
FREEZE_CHANCE = 0.002
"""The chance that spells really stop beginning, as in a hiring freeze."""
USUAL_NOTICE_DAYS, LONGEST_NOTICE_DAYS = 125, 370


def cut_off_at(times: Instants, day: int, calendar: Calendar) -> int | None:
    """The second after the day's last row, if the same weekday has always gone on for longer."""
    begin, end = calendar.midnight(day - 7 * WEEKS_COMPARED), calendar.midnight(day + 1)
    recent = times[(times >= begin) & (times < end)]
    last, days = recent.max(keepdims=True), calendar.days(recent)
    rest, whole = [], []
    step = 7 if day - days.min() >= 21 else 1  # A young feed has too few of each weekday.
    for back in range(step, step * WEEKS_COMPARED + 1, step):
        if len(then := recent[days == day - back]):
            rest.append(np.count_nonzero(then > calendar.shift(last, Duration(-back, "d"))))
            whole.append(len(then))
    if len(rest) < 3 or np.quantile(rest, 0.2) < 1:
        return None
    # After any day's last row, other days have a row or two more by chance. Regular readings leave nothing to chance.
    is_regular = len(set(zip(rest, whole, strict=True))) == 1 and rest[0] < whole[0]
    is_clear = is_regular or np.median(rest) >= max(5, np.median(whole) / 100)
    return (int(last[0]) // 1_000_000 + 1) * 1_000_000 if is_clear else None


def falls_short(table: Table, column: str | None, end: int) -> bool:
    """Whether the day or period that ends at `end` has far fewer rows, or a far lower total of `column`, than due."""
    reach = DAYS_COMPARED * max(1, table.spec.period.days / 7 if table.spec.period else 1)
    recent = (table.at < end) & (table.at >= end - int(reach * DAY))
    if table.until is not None:
        recent &= table.until == NEVER
    codes, _ = pd.factorize(table.at[recent], sort=True)
    counts = np.bincount(codes).astype(float)
    if len(counts) > MIN_COMPARISONS and _is_record_fall(counts, least_spread=1 / np.sqrt(np.median(counts))):
        return True
    if column is None:
        return False
    totals = np.bincount(codes, np.nan_to_num(table.frame[column].to_numpy()[recent]))
    return bool((totals[:-1] > 0).all()) and _is_record_fall(np.maximum(totals, 1e-9), least_spread=0.01)


def _is_record_fall(totals: Floats, least_spread: float) -> bool:
    """Each total is compared with the lower of those one and two seasons before, for the steadiest such season."""
    logs = np.log(totals)
    seasons = [season for season in SEASONS if len(logs) > 2 * season + MIN_COMPARISONS]
    changes = [logs[2 * season :] - np.minimum(logs[season:-season], logs[: -2 * season]) for season in seasons]
    if not changes:
        return False
    steadiest = min(changes, key=lambda each: each[:-1].std())
    earlier, last = steadiest[:-1], steadiest[-1]
    fall = np.median(earlier) - last
    return bool(last < earlier.min() and fall > max(0.1, 4 * earlier.std(ddof=1), 4 * least_spread))


def day_before_notice(outcomes: Rhythm, spells: Rhythm | None, ends: list[int], last: int) -> int | None:
    """Which of the tables' `ends` was the day of the export, if the outcomes up to `last` were announced by then.

    There are two signs, and their likelihood ratios are multiplied, since a small company shows neither clearly:
    the outcomes thin out, and no spell begins. The second says nothing where another table goes on.
    """
    for end in sorted(set(ends), reverse=True):
        if 7 < last - end <= LONGEST_NOTICE_DAYS:
            log_odds = _thinning(outcomes, spells, end, last)
            if spells and spells.is_established and end == max(ends) and last - end <= USUAL_NOTICE_DAYS:
                silence = spells.chance_of_silence(spells.days[-1:] + 1, np.array([last + 1]))
                log_odds -= np.log(max(silence[0], FREEZE_CHANCE))
            if log_odds > np.log(NOTICE_ODDS):
                return end
    return None


def _thinning(outcomes: Rhythm, spells: Rhythm | None, end: int, last: int) -> float:
    """The log likelihood ratio that outcomes come at half their rate towards `last`, for each open spell."""

    def count_and_exposure(start: int, stop: int) -> tuple[int, int]:
        days, dawn = np.arange(start, stop), np.array(-NEVER)
        at_risk = spells.rows_between(dawn, days) - outcomes.rows_between(dawn, days) if spells else np.ones(len(days))
        return int(outcomes.rows_between(np.array(start), np.array(stop))), int(np.maximum(at_risk, 0).sum())

    before, exposure_before = count_and_exposure(end - 180, end + 1)
    after, exposure_after = count_and_exposure((end + last) // 2 + 1, last + 1)
    expected = before * exposure_after / max(exposure_before, 1)
    return float(expected / 2 - (after - 1) * np.log(2))  # One outcome is on `last` either way.
