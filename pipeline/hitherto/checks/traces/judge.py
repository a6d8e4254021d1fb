"""Tries each way in which a column could have been worked out from a subject's events."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from hitherto.checks.traces.agreement import MARGIN, Fit, errors_along, is_exact, is_smooth, least_errors
from hitherto.checks.traces.events import Events, State
from hitherto.time.calendar import DAY, NEVER, Calendar

MEMBERSHIP = "(listed)"
MAX_LEVELS = 10
MAX_GROUPINGS = 6
MIN_ROWS = 5
LIKE_AGE = 101
COMMON = 0.05
MINORITY = 0.25
SLIPS = 0.02
SOONER = 0.15


class Reading(NamedTuple):
    """One way to read a column as numbers: its ranks, its amounts, or a flag."""

    column: str
    values: NDArray
    words: str = ""
    """What a flag marks."""
    is_graded: bool = False
    is_presence: bool = False
    """The flag says only whether there is a value."""


def readings(column: pd.Series, born: NDArray) -> Iterator[Reading]:
    name, filled = str(column.name), column.notna().to_numpy()
    present, absent = ("lists an entity", "leaves an entity out") if name == MEMBERSHIP else ("is filled", "is empty")
    flags = [Reading(name, filled, present, is_presence=True), Reading(name, ~filled, absent, is_presence=True)]
    counts = column.value_counts()
    is_graded = column.nunique() > MAX_LEVELS
    if column.dtype.kind == "M":
        days = _days(column)
        yield from (Reading(name, _ranks(each), is_graded=is_graded) for each in (days, days - born / DAY))
    elif column.dtype.kind == "f" and is_graded:
        yield Reading(name, _ranks(column), is_graded=True)
        # Ranks magnify a slip of one among the many small counts, and amounts do not.
        low, high = column.quantile([0.02, 0.98])
        if low < high:
            yield Reading(name, ((column.clip(low, high) - low) / (high - low)).fillna(0).to_numpy(), is_graded=True)
        for marked, words in ((column == 0, "is 0"), (column.abs() > 0, "is not 0")):
            flags.append(Reading(name, marked.to_numpy(), words, is_presence=True))
    elif len(counts) > 1:
        # One of many customers or places may well have the earliest or latest of any date, which is no rule.
        levels = counts.index[counts >= COMMON * len(column)] if is_graded else counts.index
        flags += [Reading(name, (column == level).to_numpy(), f'is "{level}"') for level in levels[:MAX_LEVELS]]
    yield from (flag for flag in flags if MIN_ROWS <= flag.values.sum() <= len(column) - MIN_ROWS)


@dataclass
class Comparison:
    """Some columns beside their subjects' events, as of `end`. Each method yields a column and its evidence."""

    columns: pd.DataFrame
    events: Events
    end: int
    groupings: list[NDArray]
    """The subjects' classes. How far a renewal moves a date on, say, depends on the plan."""
    is_one_date: bool = False
    """Each subject has one event at most. Quick events leave few young rows, so an exact rule is evidence too."""
    is_outcome: bool = False

    @cached_property
    def last(self) -> State:
        return self.events.state(np.full(len(self.columns), self.end))

    @cached_property
    def halfway(self) -> State:
        return self.events.state(self.events.halfway(self.end))

    @cached_property
    def readings(self) -> list[Reading]:
        found = [reading for _, column in self.columns.items() for reading in readings(column, self.events.born)]
        # A status may have several words for having gone, and several for being there.
        has_event = pd.Series(self.last.count > 0)
        for name, column in self.columns.items() if self.is_outcome else ():
            if 2 < column.nunique() <= MAX_LEVELS:
                shares = has_event.groupby(pd.factorize(column)[0]).transform("mean")
                found.append(Reading(str(name), (shares > 0.5).to_numpy()))
        return found

    @cached_property
    def _young(self) -> NDArray[np.bool_]:
        waits = (self.last.latest - self.events.born)[self.last.count > 0]
        return self.end - self.events.born < np.quantile(waits, 0.9)

    def traces(self) -> dict[str, str]:
        """The first piece of evidence against each column that has any."""
        found: dict[str, str] = {}
        graded = [each for each in self.readings if each.is_graded]
        by_class = [each for within in self.groupings[:MAX_GROUPINGS] for each in self.functions(graded, within)]
        for column, evidence in chain(self.copies(), self.one_sided(), self.functions(self.readings), by_class):
            found.setdefault(column, evidence)
        return found

    def copies(self) -> Iterator[tuple[str, str]]:
        """Columns that equal a summary of the events."""
        for name, column in self.columns.items():
            is_number = column.dtype.kind in "fM"
            if is_number:
                values = _days(column) if column.dtype.kind == "M" else column.to_numpy()
            else:
                values = column.astype("str").to_numpy(object)
            last, halfway = (state.facts if is_number else state.labels for state in (self.last, self.halfway))
            for words, fact in last.items():
                compared = pd.notna(values) & pd.notna(fact)
                errors, by_chance = (compared & _differ(values, each, column) for each in (fact, np.roll(fact, 1)))
                if errors.sum() < MARGIN * by_chance.sum():
                    earlier = compared & pd.notna(halfway[words]) & _differ(values, halfway[words], column)
                    if Fit(errors * 1.0, earlier * 1.0, compared * 1.0, is_graded=True).beats_any_cause():
                        yield str(name), f"equals {words} as of the export"

    def functions(self, chosen: list[Reading], within: NDArray | None = None) -> Iterator[tuple[str, str]]:
        """Columns that a summary of the events explains, by a rule of any shape."""
        if not chosen:
            return
        values = np.array([each.values for each in chosen], dtype=np.float32)
        by_age = errors_along(values, -self.events.born, within)
        facts = list(self.last.facts) if within is None else self.last.timing
        left = np.array([errors_along(values, self.last.facts[fact], within).sum(axis=1) for fact in facts])
        for at, reading in enumerate(chosen):
            promising = np.flatnonzero(left[:, at] < MARGIN * by_age[at].sum())
            best_first = (facts[each] for each in sorted(promising, key=left[:, at].__getitem__))
            if fact := next((fact for fact in best_first if self._follows(reading, fact, within)), None):
                verb = "has a list of members that follows" if reading.column == MEMBERSHIP else "follows"
                yield reading.column, f"{verb} {fact} as of the export"

    def _follows(self, reading: Reading, fact: str, within: NDArray | None) -> bool:
        line = np.array([reading.values], dtype=np.float32)
        errors = errors_along(line, self.last.facts[fact], within)[0]
        halfway = least_errors(line, [self.halfway.facts[each] for each in (fact, *self.halfway.timing)], within)[0]
        # A wait that is measured from a due date also tells that date, which is no sign of anything later.
        blind = least_errors(line, [-self.events.born, *self.events.dates_behind(fact)], within)[0]
        # A few classes may honestly split a wait, as shipping modes do. A date may be a promise that is always kept,
        # which only the rows that are still waiting can tell from one that is moved on.
        may_be_promise = self.columns[reading.column].dtype.kind == "M" and np.mean(self.last.count == 0) < MINORITY
        is_telling = self.is_one_date and (reading.is_graded or self.is_outcome) and not may_be_promise
        is_trace = Fit(errors, halfway, blind, reading.is_graded).beats_any_cause()
        is_trace = is_trace or (is_telling and is_exact(errors, blind, self._young))
        return is_trace and is_smooth(line, self.last.facts[fact], within)

    def one_sided(self) -> Iterator[tuple[str, str]]:
        """Values that a subject has only once an event has come, as a reason for leaving, or only until then."""
        has_none, had_none, name = self.last.count == 0, self.halfway.count == 0, self.events.name
        for reading in (each for each in self.readings if each.words):
            if self._never_with(reading, has_none, had_none):
                yield reading.column, f"{reading.words} only where there is a later {name}"
            elif reading.is_presence and self.is_outcome and self._never_with(reading, ~has_none, ~had_none):
                yield reading.column, f"{reading.words} only where there is no later {name}"
            elif reading.column == MEMBERSHIP and self._have_stopped(reading):
                yield reading.column, f"{reading.words} only where {name} had stopped before the export"

    def _never_with(self, flag: Reading, now: NDArray[np.bool_], halfway: NDArray[np.bool_]) -> bool:
        """Whether the marked rows are hardly ever in a state that is common at their age."""
        marked = flag.values * 1.0
        errors, by_age = marked * now, marked * _share_at_like_age(now)
        if by_age.sum() < 3 * MIN_ROWS or errors.sum() >= MARGIN * by_age.sum():
            return False
        if Fit(errors, marked * halfway, marked).beats_any_cause():
            return True
        # In time, all of a short-lived class are gone too. But they went sooner than the others who have gone.
        others = halfway[~flag.values & ~now]
        went_sooner = len(others) > 0 and others.mean() - halfway[flag.values].mean() > SOONER
        is_telling = self.is_one_date and flag.is_presence and not went_sooner
        return is_telling and is_exact(errors, by_age, self._young, SLIPS)

    def _have_stopped(self, flag: Reading) -> bool:
        """Whether the marked rows kept up with others of their age at halfway, and have now fallen silent."""
        marked, now, then = flag.values * 1.0, self.last.is_recent, self.halfway.is_recent
        usual_now, usual_then = _share_at_like_age(now), _share_at_like_age(then)
        return Fit(marked * now, marked * then, marked * usual_then**2 / usual_now.clip(0.01)).beats_any_cause()


def _share_at_like_age(flags: NDArray[np.bool_]) -> NDArray:
    return uniform_filter1d(flags * 1.0, LIKE_AGE).clip(0)


def _days(dates: pd.Series) -> NDArray:
    instants = Calendar().instants(dates)
    return np.where(instants < NEVER, instants / DAY, np.nan)


def _ranks(values: pd.Series | NDArray) -> NDArray:
    return pd.Series(values).round(6).rank(pct=True, na_option="top").to_numpy()


def _differ(values: NDArray, fact: NDArray, column: pd.Series) -> NDArray[np.bool_]:
    """A date stands for any time on its day, and an amount may have been rounded to cents."""
    if column.dtype.kind not in "fM":
        return values != fact
    return ~(np.abs(values - fact) < (1.05 if column.dtype.kind == "M" else 0.006))
