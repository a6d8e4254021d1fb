"""The `population` and `predict` sections: who gets a row, and what is asked about it."""

from typing import Literal

from pydantic import Field

from hitherto.spec.base import NamesEvents, OneOrMany, Section
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.expression import Expression


class Population(Section):
    of: str
    """The table that lists the entities."""
    until: str | None = None
    """What ends a spell: a date column of that table, or another table of exits (a table, or `table.date_column`)."""
    within: Length | None = None
    """Only entities with a row this recently."""
    where: Expression | None = None
    """Only entities whose latest visible row matches."""


class Question(NamesEvents):
    """What the four kinds share."""

    of: str
    """The outcome: a table, or `table.column`."""
    where: Expression | None = None
    """The outcomes that count."""
    settle: Duration = NO_TIME
    """Time allowed for late entries, before a label counts as known."""
    metric: str | None = None
    """What `best` and tuning optimise."""


class ForwardQuestion(Question):
    """A question about the events that follow a row's instant."""

    horizon: Length
    at: str | None = None
    """Make a row at each of these events (a table, or `table.date_column`), not at each cutoff."""
    given: OneOrMany[str] = Field(default_factory=list)
    """With `at`: the columns of the event's own row that are known when it is predicted."""


class WindowQuestion(ForwardQuestion):
    kind: Literal["window"]
    agg: str = "any"
    gap: Duration = NO_TIME
    """The time between a prediction and the start of its horizon."""


class EventQuestion(Question):
    kind: Literal["event"]
    given: OneOrMany[str] = Field(default_factory=list)
    """The columns of the event's own row that are known when it is predicted."""
