"""The `population` and `predict` sections: who gets a row, and what is asked about it."""

from typing import Literal

from pydantic import Field

from hitherto.spec.base import OneOrMany, Section
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.expression import Expression
from hitherto.spec.forecast import ForecastQuestion
from hitherto.spec.question import ForwardQuestion, LabelWindow, Question, Tables
from hitherto.spec.time_to_event import TimeToEventQuestion


class Population(Section):
    of: str
    """The table that lists the entities."""
    until: str | None = None
    """What ends a spell: a date column of that table, or another table of exits (a table, or `table.date_column`)."""
    within: Length | None = None
    """Only entities with a row this recently."""
    where: Expression | None = None
    """Only entities whose latest visible row matches."""


class WindowQuestion(ForwardQuestion):
    kind: Literal["window"]
    """Predicts what will happen within the horizon."""
    agg: str = "any"
    """The aggregation of the outcomes. `any` and `none` ask yes or no, `count` or `sum` a number."""
    gap: Duration = NO_TIME
    """The time between a prediction and the start of its horizon."""
    condition: Expression | None = Field(None, alias="is")
    """Makes the label a yes or no: a condition on the aggregate, called `value`, and on the row's features."""

    @property
    def picks_a_value(self) -> bool:
        return self.agg in ("first", "last", "previous", "min", "max", "mode")

    def label_window(self, tables: Tables) -> LabelWindow:
        return LabelWindow(self.gap, self.horizon)

    def in_words(self, entity: list[str]) -> str:
        what = {"any": "the chance of any", "none": "the chance of no"}.get(self.agg, f"the {self.agg} of")
        later = f", starting {self.gap.phrase} later" if self.gap else ""
        if self.condition:
            value = f"the {self.agg} of {self._outcome} within {self.horizon.phrase}{later}"
            return f"Predicts, {self._each(entity)}, the chance that {self.condition}, where value is {value}."
        return f"Predicts, {self._each(entity)}, {what} {self._outcome} within {self.horizon.phrase}{later}."


class EventQuestion(Question):
    kind: Literal["event"]
    """Predicts a column of each row of a table, at that row's time."""
    given: OneOrMany[str] = Field(default_factory=list)
    """The columns of the event's own row that are known when it is predicted."""
    lead: Duration = NO_TIME
    """Predicts each event this long before its time. You vouch that the event and its `given` are known by then."""

    @property
    def row_lead(self) -> Duration:
        return self.lead

    @property
    def row_events(self) -> str:
        return self.table

    @property
    def given_columns(self) -> list[str]:
        return self.given

    def in_words(self, entity: list[str]) -> str:
        when = f"{self.lead.phrase} before its time" if self.lead else "before it is known"
        return f"Predicts {self._outcome} for each row, {when}."


AnyQuestion = WindowQuestion | EventQuestion | ForecastQuestion | TimeToEventQuestion
