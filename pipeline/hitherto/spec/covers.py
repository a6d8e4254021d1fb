"""A table's `covers`: the user's own word on the time that its rows cover."""

import re
from datetime import date, timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from hitherto.spec.base import OneOrMany, Section, SpecError


def _days(value: Any) -> tuple[date, date]:
    """The first day of a year, a month or a day, and the first after it."""
    match = re.fullmatch(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?", str(value))
    if not match:
        raise ValueError(f'"{value}" is not a month or a day. Write it like 2024-01 or 2024-01-31.')
    year, month, day = match.groups()
    first = date(int(year), int(month or 1), int(day or 1))
    if day:
        return first, first + timedelta(days=1)
    return first, (first + timedelta(days=31 if month else 366)).replace(day=1)


def _stretch(value: Any) -> tuple[date, date]:
    if isinstance(value, list | tuple) and len(value) == 2:
        value = {"from": value[0], "until": value[1]}
    if not isinstance(value, dict):
        return _days(value)
    if set(value) != {"from", "until"} or _days(value["from"]) >= _days(value["until"]):
        raise ValueError("a stretch has a start and a later end. Write it like {from: 2023-03-10, until: 2023-04-02}.")
    return _days(value["from"])[0], _days(value["until"])[0]


Day = Annotated[date, BeforeValidator(lambda value: _days(value)[0], json_schema_input_type=str)]
Hole = Annotated[tuple[date, date], BeforeValidator(_stretch, json_schema_input_type=str | dict[str, str])]


class Covers(Section):
    start: Day | None = Field(None, alias="from")
    """The first month or day that the table covers."""
    until: Day | None = None
    """The table ended for good: it covers up to, not including, this month or day."""
    holes: OneOrMany[Hole] | None = Field(None, alias="except")
    """The months, days or `{from, until}` stretches that are missing. `[]` says that every pause was real."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.until and self.start >= self.until:
            raise SpecError(("until",), f"is not after from, {self.start}. Change one of them.")
        return self
