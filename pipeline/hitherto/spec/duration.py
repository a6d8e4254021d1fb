"""Lengths of time as the spec writes them: `1h`, `30d`, `2w`, `3mo`, `1y`."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import core_schema

DAYS_IN = {"min": 1 / 1440, "h": 1 / 24, "d": 1.0, "w": 7.0, "mo": 365.25 / 12, "y": 365.25}
WORDS = {"min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
LONGEST_DAYS = 1000 * 365.25


@dataclass(frozen=True)
class Duration:
    """Minutes and hours are elapsed time. Days, weeks, months and years are steps on the project's calendar."""

    count: int
    unit: str

    @classmethod
    def parse(cls, text: Any) -> "Duration":
        if isinstance(text, Duration):
            return text
        if str(text) == "0":
            return cls(0, "d")
        match = re.fullmatch(r"(\d+) ?([a-z]+)", str(text).strip())
        if match and match[2] == "m":
            raise ValueError(f'"{text}" is ambiguous. Write {match[1]}mo for months, or {match[1]}min for minutes.')
        if not match or match[2] not in DAYS_IN:
            raise ValueError(f'"{text}" is not a duration. Write a whole number and a unit: 1h, 30d, 2w, 3mo or 1y.')
        if int(match[1]) > LONGEST_DAYS / DAYS_IN[match[2]]:
            raise ValueError(f'"{text}" is longer than the limit of 1,000 years. Shorten it or leave it out.')
        return cls(int(match[1]), match[2])

    @property
    def days(self) -> float:
        """The average length, for comparing and scaling. Exact steps are `Calendar.shift`."""
        return self.count * DAYS_IN[self.unit]

    @property
    def months(self) -> int:
        """The number of calendar months, which is 0 for a shorter unit."""
        return self.count * {"mo": 1, "y": 12}.get(self.unit, 0)

    @property
    def words(self) -> str:
        return WORDS[self.unit] if self.count == 1 else f"{self.count} {WORDS[self.unit]}s"

    @property
    def phrase(self) -> str:
        """The length as it stands alone: "one month", where `words` suits "in the last month"."""
        return f"one {self.words}" if self.count == 1 else self.words

    def __mul__(self, times: int) -> "Duration":
        return Duration(self.count * times, self.unit)

    def __neg__(self) -> "Duration":
        return self * -1

    def __bool__(self) -> bool:
        return self.count != 0

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls.parse,
            json_schema_input_schema=core_schema.str_schema(pattern=r"^\d+ ?(min|h|d|w|mo|y)$"),
            serialization=core_schema.to_string_ser_schema(when_used="unless-none"),
        )


def _above_zero(duration: Duration) -> Duration:
    if not duration:
        raise ValueError(f'"{duration}" is no time at all. Give a length above zero.')
    return duration


Length = Annotated[Duration, AfterValidator(_above_zero)]
NO_TIME = Duration(0, "d")
