"""What every kind's `predict` section has, and what it says about its rows and labels before any data is read."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import Field

from hitherto.spec.base import NamesEvents, OneOrMany
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.expression import Expression
from hitherto.spec.tables import TableSpec

Tables = Mapping[str, TableSpec]


class LabelWindow(NamedTuple):
    """The time that a label covers. It starts `gap` after the row's instant."""

    gap: Duration
    length: Duration


class Periodic(NamedTuple):
    """What the spec says about the periods that the outcome's table is read in."""

    step: Duration | None
    rows_are_periods: bool
    """The table's own `period` is the step."""
    combines: bool
    """Several rows may make one period's value."""
    dated: Literal["start", "end"]


class Question(NamesEvents):
    of: str
    """The outcome: a table, or `table.column`."""
    where: Expression | None = None
    """The outcomes that count."""
    settle: Duration | None = None
    """Time allowed for late entries, before a label counts as known. Default: as late as rows have been entered."""
    metric: str | None = None
    """What `best` and tuning optimise. Default: the usual one for the label, such as `auc`."""

    @property
    def row_events(self) -> str | None:
        """The table, or `table.date_column`, whose events each make a row. None where the population does."""
        return None

    @property
    def given_columns(self) -> list[str]:
        return []

    @property
    def row_lead(self) -> Duration:
        """How long before its event a row is predicted."""
        return NO_TIME

    def label_window(self, tables: Tables) -> LabelWindow | None:
        """None where the label is a column of the row itself. Elsewhere, finding no outcome is a label too."""
        return None

    def step(self, tables: Tables) -> Duration | None:
        """The time between an entity's rows, where the question sets that and the cutoffs do not."""
        return None

    def periodic(self, tables: Tables) -> Periodic | None:
        """None where the outcome is not a series of periods."""
        return None

    def in_words(self, entity: list[str]) -> str:
        return f"Predicts {self._outcome} {self._each(entity)}."

    @property
    def _outcome(self) -> str:
        return self.of + (f" where {self.where}" if self.where else "")

    def _each(self, entity: list[str]) -> str:
        return f"at each {self.row_events}" if self.row_events else f"for each {' and '.join(entity)}"


class ForwardQuestion(Question):
    """A question about the events that follow a row's instant."""

    horizon: Length
    """How far ahead the question looks."""
    at: str | None = None
    """Make a row at each of these events (a table, or `table.date_column`), not at each cutoff."""
    given: OneOrMany[str] = Field(default_factory=list)
    """With `at`: the columns of the event's own row that are known when it is predicted."""

    @property
    def row_events(self) -> str | None:
        return self.at

    @property
    def given_columns(self) -> list[str]:
        return self.given

    def label_window(self, tables: Tables) -> LabelWindow:
        return LabelWindow(NO_TIME, self.horizon)
