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


class Reading(NamedTuple):
    """One way to read a column as numbers: its ranks, or a flag."""

    column: str
    values: NDArray
    words: str = ""
    """What a flag marks."""
    is_graded: bool = False
    is_presence: bool = False
    """The flag says only whether there is a value."""


def readings(column: pd.Series, born: NDArray) -> Iterator[Reading]:
    name, filled = str(column.name), column.notna().to_numpy()
    present, absent = ("lists them", "leaves them out") if name == MEMBERSHIP else ("is filled", "is empty")
    flags = [Reading(name, filled, present, is_presence=True), Reading(name, ~filled, absent, is_presence=True)]
    counts = column.value_counts()
    is_graded = column.nunique() > MAX_LEVELS
    if column.dtype.kind == "M":
        days = _days(column)
        yield from (Reading(name, _ranks(each), is_graded=is_graded) for each in (days, days - born / DAY))
    elif column.dtype.kind == "f" and is_graded:
        yield Reading(name, _ranks(column), is_graded=True)
        for marked, words in ((column == 0, "is 0"), (column.abs() > 0, "is not 0")):
            flags.append(Reading(name, marked.to_numpy(), words, is_presence=True))
    elif len(counts) > 1:
        flags += [Reading(name, (column == level).to_numpy(), f'is "{level}"') for level in counts.index[:MAX_LEVELS]]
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
        born = self.events.born
        return [reading for _, column in self.columns.items() for reading in readings(column, born)]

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
                    if Fit(errors * 1.0, earlier * 1.0, compared * 1.0, is_graded=not is_number).beats_any_cause():
                        yield str(name), f"equals {words} as of the export"

    def functions(self, chosen: list[Reading], within: NDArray | None = None) -> Iterator[tuple[str, str]]:
        """Columns that a summary of the events explains, by a rule of any shape."""
        if not chosen:
            return
        values = np.array([each.values for each in chosen], dtype=np.float32)
        by_age = errors_along(values, -self.events.born, within)
        words = list(self.last.facts) if within is None else self.last.timing
        facts = [self.last.facts[each] for each in words]
        left = np.array([errors_along(values, fact, within).sum(axis=1) for fact in facts])
        for at in np.flatnonzero(left.min(axis=0) < MARGIN * by_age.sum(axis=1)):
            reading, best, line = chosen[at], left[:, at].argmin(), values[[at]]
            if not is_smooth(line, facts[best], within):
                continue
            errors = errors_along(line, facts[best], within)[0]
            earlier = [self.halfway.facts[each] for each in (words[best], *self.halfway.timing)]
            halfway = least_errors(line, earlier, within)[0]
            # A wait that is measured from a due date also tells that date, which is no sign of anything later.
            blind = least_errors(line, [-self.events.born, *self.events.dates_behind(words[best])], within)[0]
            # A few classes may honestly split a wait, as shipping modes do. Many values, or an outcome, hardly will.
            # And a date may be a promise that is always kept.
            is_date = self.columns[reading.column].dtype.kind == "M"
            is_telling = self.is_one_date and (reading.is_graded or self.is_outcome) and not is_date
            if Fit(errors, halfway, blind, reading.is_graded).beats_any_cause() or (
                is_telling and is_exact(errors, blind, self._young)
            ):
                yield reading.column, f"follows {words[best]} as of the export"

    def one_sided(self) -> Iterator[tuple[str, str]]:
        """Values that a subject has only once an event has come, as a reason for leaving, or only until then."""
        last, halfway, name = self.last, self.halfway, self.events.name
        for reading in (each for each in self.readings if each.words):
            exceptions = {f"there is a later {name}": (last.count == 0, halfway.count == 0)}
            if reading.is_presence and self.is_one_date and self.is_outcome:
                exceptions[f"there is no later {name}"] = last.count > 0, halfway.count > 0
            if reading.column == MEMBERSHIP:
                exceptions[f"{name} had stopped before the export"] = last.is_recent, halfway.is_recent
            marked = reading.values * 1.0
            for words, (now, then) in exceptions.items():
                errors, by_age = marked * now, marked * uniform_filter1d(now * 1.0, LIKE_AGE)
                if by_age.sum() < 3 * MIN_ROWS or errors.sum() >= MARGIN * by_age.sum():
                    continue
                is_telling = self.is_one_date and reading.is_presence
                if Fit(errors, marked * then, marked).beats_any_cause() or (
                    is_telling and is_exact(errors, by_age, self._young)
                ):
                    yield reading.column, f"{reading.words} only where {words}"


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
