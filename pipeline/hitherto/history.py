"""A project's clean tables, and the indexes built on them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from hitherto.lazy import Memo
from hitherto.spec import Spec
from hitherto.time.calendar import Calendar
from hitherto.time.completeness import Completeness, completeness
from hitherto.time.table import Table


@dataclass
class History:
    spec: Spec
    tables: dict[str, Table]
    once: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)
    """Keeps each index for the rest of the run."""

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.spec.timezone)

    @cached_property
    def _completeness(self) -> Completeness:
        return completeness(self.spec, self.tables[self.spec.predict.table], self.calendar)

    @property
    def complete_until(self) -> pd.Timestamp:
        return self._completeness.until

    @property
    def strays(self) -> list[str]:
        """A sentence for each date that was too far beyond the rest to count towards `complete_until`."""
        return self._completeness.strays

    def before(self, time: pd.Timestamp) -> "History":
        """What a run at `time` would have had: everything not yet known is physically removed."""
        instant = self.calendar.instant(time)
        spec = self.spec.model_copy(update={"complete_until": time})
        return History(spec, {name: table.before(instant) for name, table in self.tables.items()})

    def forget(self) -> None:
        """Frees the indexes, which take as much memory as the tables. Any that is needed again is rebuilt."""
        self.once.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self.spec, self.tables)  # Indexes are quicker to rebuild than to send.
