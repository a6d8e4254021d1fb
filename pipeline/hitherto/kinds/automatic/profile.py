"""What a table looked like when the features were chosen: its pace, and the kinds of column it has."""

import keyword
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hitherto.features.index import StreamKey, column_of, stream_of
from hitherto.history import History
from hitherto.spec.columns import Column
from hitherto.spec.duration import Duration
from hitherto.spec.links import clock_of, entity_link
from hitherto.time.calendar import DAY

LADDER = [Duration.parse(text) for text in ("1h", "6h", "1d", "3d", "7d", "30d", "90d", "1y", "3y", "10y")]
WINDOWS = 3
EVENTS_IN_A_WINDOW = 2
EVENTS_FOR_A_MEAN = 30
WINDOWS_IN_A_HORIZON = 12
REPEATS = 1.2
LASTING_DAYS = 90
LASTING_SHARE = 0.5


def nearest_rung(days: float) -> int:
    return int(np.argmin([abs(np.log(rung.days / days)) for rung in LADDER]))


@dataclass(eq=False)
class TableProfile:
    history: History
    name: str
    horizon_days: float
    key: tuple[str, ...] | None = None
    """The columns that group the rows. Default: the link to the entity."""

    def __post_init__(self) -> None:
        self.spec = self.history.spec.tables[self.name]
        key = tuple(entity_link(self.history.spec, self.name).values()) if self.key is None else self.key
        stream = stream_of(self.history, StreamKey(self.name, key, once_shown=True))
        places = stream.visible(self.history.calendar.instant(self.history.complete_until))
        groups = np.searchsorted(stream.starts, places, "right")
        self.rows, self._follows_own = stream.rows[places], np.diff(groups) == 0
        self.repeats = not self.spec.static and len(places) > REPEATS * len(np.unique(groups))
        gaps = np.diff(stream.at[places])[self._follows_own]
        self.pace_days = float(np.median(gaps[gaps > 0]) / DAY) if (gaps > 0).any() else self.horizon_days
        self.span_days = float(np.ptp(stream.at[places]) / DAY) if len(places) else 0.0
        # Readings and payslips come like clockwork, so their timing says little.
        self.is_regular = bool(len(gaps)) and np.mean(abs(gaps / DAY / self.pace_days - 1) < 0.12) > 0.95

    @cached_property
    def _first_rung(self) -> int:
        shortest = max(EVENTS_IN_A_WINDOW * self.pace_days, self.horizon_days / WINDOWS_IN_A_HORIZON)
        return min(nearest_rung(shortest), len(LADDER) - 2)

    @property
    def windows(self) -> list[Duration]:
        """From the shortest that usually holds a few events, and is not tiny beside the horizon."""
        return LADDER[self._first_rung : self._first_rung + WINDOWS]

    @property
    def counting_windows(self) -> list[Duration]:
        """A count says something even where most windows are empty."""
        return LADDER[max(self._first_rung - 1, 0) : self._first_rung + WINDOWS]

    def columns(self, *types: str) -> dict[str, Column]:
        """The columns of these types that may be features, with those of the rows that its ids point to."""
        spec = self.history.spec
        structural = {*spec.entity, *entity_link(spec, self.name).values(), self.spec.time, self.spec.recorded}
        structural |= {self.spec.deleted, *(self.spec.key if len(self.spec.key) == 1 else ())}
        columns = {name: column for name, column in self.spec.columns.items() if name not in structural}
        for link, column in list(columns.items()):
            if self.repeats and column.to and not column.known and not entity_link(spec, column.to):
                target = spec.tables[column.to]
                columns |= {
                    f"{link}.{name}": other
                    for name, other in target.columns.items()
                    if other.type in ("number", "flag", "category") and not other.lookup and name not in target.key
                }
        return {name: column for name, column in columns.items() if column.type in types and not column.sensitive}

    def values(self, column: str) -> pd.Series:
        return column_of(self.history, self.name, column).iloc[self.rows].dropna()

    def is_hidden(self, column: str) -> bool:
        return clock_of(self.history.spec, self.name, column) is not None

    def is_lasting(self, column: str) -> bool:
        """Whether an entity keeps a value for a while, as it does a department, so that it makes a group."""
        if not self.repeats or self.pace_days >= LASTING_DAYS:
            return True
        codes = column_of(self.history, self.name, column).array.codes[self.rows]
        return bool((np.diff(codes) == 0)[self._follows_own].mean() >= LASTING_SHARE)

    def quickest_half_life(self, group: str | None) -> Duration:
        """The shortest in which a typical row's group, or the whole table, has enough events for a mean."""
        sizes = self.values(group).value_counts().to_numpy() if group else np.array([len(self.rows)])
        typical_size = max((sizes.astype(float) ** 2).sum() / max(sizes.sum(), 1), 1)
        days = EVENTS_FOR_A_MEAN * self.span_days / typical_size
        return LADDER[nearest_rung(max(days, self.horizon_days / WINDOWS_IN_A_HORIZON))]

    def holds_years(self, column: str) -> bool:
        """Whether a number is a calendar year, such as a year of birth."""
        values = self.values(column)
        return bool(len(values) and (values % 1 == 0).all() and values.between(1850, 2100).all())


def can_be_named(column: str) -> bool:
    """Whether `where` can refer to the column."""
    return column.isidentifier() and not keyword.iskeyword(column)
