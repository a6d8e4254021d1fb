"""What happened to a sample of rows or entities, summed up as of any time."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.time.calendar import DAY, NEVER, Instants

RECENT_SHARE = 0.05
# In days. It sorts the waits that are still going on after all that have ended.
STILL_WAITING = 1e7


class State(NamedTuple):
    """Each subject's events up to some time."""

    count: NDArray  # type: ignore[assignment]
    latest: Instants
    is_recent: NDArray[np.bool_]
    facts: dict[str, NDArray]
    """Numbers, by what they are in words. Times are in days."""
    timing: list[str]
    """The facts that tell only when the events came, and how many."""
    labels: dict[str, NDArray]
    """The latest value of each category, as text."""


@dataclass
class Events:
    """The events of each subject. Subjects are numbered from the youngest to the oldest."""

    name: str
    """The table, or the date column, that holds the events."""
    born: Instants
    """For each subject, when its values claim to have been known."""
    subject: NDArray[np.intp]
    times: Instants
    """In order, within each subject."""
    values: pd.DataFrame = field(default_factory=pd.DataFrame)
    starts: dict[str, Instants] = field(default_factory=dict)
    """Other dates of each subject, from which a wait may be measured."""

    @cached_property
    def timeline(self) -> Instants:
        return np.sort(self.times)

    @cached_property
    def _first(self) -> NDArray[np.intp]:
        return np.searchsorted(self.subject, np.arange(len(self.born)))

    @cached_property
    def _running(self) -> dict[str, NDArray]:
        """Each summary of the numbers, as it stood after each event."""
        running: dict[str, NDArray] = {}
        for name, column in self.values.select_dtypes("number").items():
            filled = column.fillna(0).groupby(self.subject)
            total, counted = filled.cumsum(), column.notna().groupby(self.subject).cumsum()
            summaries = {"sum": total, "mean": total / counted, "greatest": filled.cummax(), "latest": column}
            running |= {f"the {how} of {self.name}.{name}": each.to_numpy() for how, each in summaries.items()}
        return running

    def dates_behind(self, fact: str) -> list[Instants]:
        """The date from which this fact is measured, if any: as it is, and as a time since the subject's birth."""
        starts = [start for name, start in self.starts.items() if fact == self._wait_from(name)]
        return [*starts, *(start - self.born for start in starts)]

    def _wait_from(self, start: str) -> str:
        return f"the time from {start} to {self.name}"

    def halfway(self, end: int) -> Instants:
        """When each subject had half its age at `end`: by the clock, or by everyone's events if that is later."""
        before, by_end = (np.searchsorted(self.timeline, time, "right") for time in (self.born, end))
        by_events = self.timeline[np.maximum((before + by_end) // 2 - 1, 0)]
        return np.maximum(by_events, self.born + (end - self.born) // 2)

    def state(self, at: Instants) -> State:
        count = np.bincount(self.subject[self.times <= at[self.subject]], minlength=len(at))
        has_any = count > 0
        last = np.where(has_any, self._first + count - 1, 0)
        latest = np.where(has_any, self.times[last], NEVER)
        days = np.where(has_any, latest / DAY, np.nan)

        facts = {f"the latest date of {self.name}": days, f"the number of {self.name}": count}
        facts[f"the time since the latest {self.name}"] = at / DAY - days
        for name, start in ({"its row": self.born} | self.starts).items():
            until = np.where(has_any, days, STILL_WAITING + at / DAY)
            facts[self._wait_from(name)] = np.where(start < NEVER, until - start / DAY, np.nan)
        timing = list(facts)
        facts |= {words: np.where(has_any, running[last], np.nan) for words, running in self._running.items()}
        labels = {
            f"the latest {self.name}.{name}": column.iloc[last].astype("str").where(has_any).to_numpy(object)
            for name, column in self.values.select_dtypes("category").items()
        }
        lately = np.searchsorted(self.timeline, at, "right") - 1 - int(RECENT_SHARE * len(self.timeline))
        is_recent = has_any & (latest >= self.timeline[np.maximum(lately, 0)])
        # Sums of the same amounts in another order must tie, and so must equal waits.
        facts = {words: each.round(6) for words, each in facts.items()}
        return State(count, latest, is_recent, facts, timing, labels)
