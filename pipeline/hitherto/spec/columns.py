"""A column of a table: its type, where its values come from, and when they are known."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from hitherto.spec.base import OneOrMany, Section, SpecError, TimeZone
from hitherto.spec.duration import Duration, Length
from hitherto.spec.expression import Expression

ColumnType = Literal["id", "number", "category", "text", "flag", "date", "timestamp"]
DATES = ("date", "timestamp")
COUNTED_FORMATS = ("excel", "unix", "unix_ms")
_TYPES_OF_SETTING = {
    **dict.fromkeys(("min", "max", "decimal", "units", "scale"), ("number",)),
    "allowed": ("id", "category", "number"),
    **dict.fromkeys(("fold", "value"), ("id", "category")),
    **dict.fromkeys(("format", "timezone"), DATES),
    "to": ("id",),
    "vanished": ("date",),
}

SUMMARY_SETTINGS = {"of", "agg", "where", "q", "n", "half_life", "longitude"}
_SETTINGS_OF_READING = {"source_name", "lookup", "value", "vanished", "format", "timezone", "decimal", "units"}
_SETTINGS_OF_ANY_COLUMN = {"type", "known", "to", "expires", "sensitive", "vouched"}


def _as_written(value: Any) -> str:
    if isinstance(value, bool):
        raise ValueError(f"YAML reads an unquoted yes, no, on, off, true or false as {value}. Put it in quotes.")
    if isinstance(value, dict | list):
        raise ValueError("must be a single value.")
    return "" if value is None else str(value)


Spelling = Annotated[str, BeforeValidator(_as_written, json_schema_input_type=str | float | None)]
Factor = Annotated[float, Field(allow_inf_nan=False)]


class Column(Section):
    model_config = ConfigDict(
        json_schema_extra={"required": [], "anyOf": [{"required": ["type"]}, {"required": ["agg"]}]}
    )

    type: ColumnType
    """How its values are read. Required, except with `agg`, which decides it."""
    source_name: str | Annotated[list[str], Field(min_length=2)] | None = Field(None, alias="from")
    """The column's name in the source, where it differs. A time may be read from several: `[Year, Month]`."""
    known: Annotated[Duration | str | None, Field(union_mode="left_to_right")] = None
    """When its values are known: with a date column, this long after the row's time (`12h`), or `ahead` for a date
    that was fixed when its row was written."""
    to: str | None = None
    """The table that this id points to."""
    lookup: str | None = None
    """`table.column`: not read from the source, but taken from that table as it stood at each row's own time."""
    value: Spelling | None = Field(None, min_length=1)
    """Not read from the source: every row has this id or category. It names a single series, or a total."""
    vanished: bool = False
    """Not read from the source: the day of the first snapshot, or run with `keep_history`, that lacked the row."""
    expr: Expression | None = None
    """Not read from the source, but computed from the row's other columns. It is known when the last of them is."""
    agg: str | None = None
    """In a roll-up: the aggregation of the group's rows. It takes `of`, `where` and options as a feature does."""
    of: str | None = None
    """The column that `agg` summarises. Default: the rows themselves."""
    where: Expression | None = None
    """The rows of the group that `agg` sees."""
    q: float | None = Field(None, ge=0, le=1)
    """The quantile, for `quantile`."""
    n: int | None = Field(None, ge=1)
    """How many rows back, for `lag`."""
    half_life: Length | None = None
    """The age at which a value counts half, for `ewm`."""
    longitude: str | None = None
    """The longitude column, for `speed`."""
    expires: Length | None = None
    """How long a value stands as the latest one. After that, the latest value is missing."""
    sensitive: bool = False
    """Never reaches a model. The report compares results across its groups."""
    vouched: bool = False
    """You vouch that this column is known with its row, and never overwritten or filled in later."""
    min: float | None = None
    """A row with a lower number here is bad."""
    max: float | None = None
    """A row with a higher number here is bad."""
    allowed: list[Spelling] | None = None
    """The only values that an id, a category or a number may have. A row with another is bad."""
    required: bool = False
    """A row without a value here is bad."""
    missing: OneOrMany[Spelling] = Field(default_factory=list)
    """This column's own spellings of a missing value: `[-999, unknown]`."""
    format: str | None = None
    """A strptime format, such as `%d/%m/%Y`; or `excel`, `unix` or `unix_ms` for dates that are stored as numbers."""
    timezone: TimeZone | None = None
    """The zone of the times that have none. Default: the project's."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers that are stored as text. Default: the one that the values show."""
    units: dict[Spelling, Factor] = Field(default_factory=dict)
    """The units that may be written beside a number, and what each multiplies it by: `{kg: 1, g: 0.001}`."""
    scale: Factor = 1
    """Multiplies every number: 0.01 turns cents into dollars."""
    fold: bool = False
    """Gives one spelling, in lower case, to ids or categories that differ only in case, spaces or accents."""
    map: dict[Spelling, Spelling] = Field(default_factory=dict)
    """Replaces values before they are read as the column's type: `{NYC: New York}`."""

    @model_validator(mode="before")
    @classmethod
    def _type_alone(cls, value: Any) -> Any:
        if isinstance(value, dict) and "agg" in value:
            return {"type": "number"} | value  # Until the roll-up's source is looked at.
        return {"type": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _comes_from_one_place(self) -> Self:
        written = self.model_fields_set
        if self.agg:
            stray, why = written - SUMMARY_SETTINGS - _SETTINGS_OF_ANY_COLUMN, "does not go with `agg`. Remove it."
        elif written & SUMMARY_SETTINGS:
            stray, why = written & SUMMARY_SETTINGS, "goes with `agg`, in a roll-up. Add that, or remove this."
        else:
            stray = written & _SETTINGS_OF_READING if self.expr else set()
            why = "a column with `expr` is read from nowhere. Remove one of the two."
        if stray:
            raise SpecError((Column.model_fields[min(stray)].alias or min(stray),), why)
        return self

    @model_validator(mode="after")
    def _settings_fit_the_type(self) -> Self:
        for setting, types in _TYPES_OF_SETTING.items():
            if self.type not in types and getattr(self, setting) != Column.model_fields[setting].get_default(
                call_default_factory=True
            ):
                raise SpecError(
                    (setting,), f"is for a column of type {' or '.join(types)}, not {self.type}. Remove it."
                )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise SpecError(("min",), f"{self.min:g} is above max, {self.max:g}. Swap them.")
        if self.format and self.format not in COUNTED_FORMATS and not re.search("%[Yy]", self.format):
            raise SpecError(("format",), f'"{self.format}" has no year. Write it like "%d/%m/%Y", or as excel or unix.')
        if self.value and (self.source_name or self.lookup):
            raise SpecError(
                ("value",), "a column with a value is read from nowhere. Remove this, or `from` and `lookup`."
            )
        if self.parts and not self.is_date:
            raise SpecError(
                ("from",), f"only a date or timestamp is read from several columns. Name one for a {self.type}."
            )
        if self.known == "ahead" and not self.is_date:
            raise SpecError(("known",), f"ahead is for dates. A {self.type} is known with its row anyway: remove it.")
        return self

    @property
    def is_date(self) -> bool:
        return self.type in DATES

    @property
    def parts(self) -> list[str]:
        """The source's columns, where this one is read from several."""
        return self.source_name if isinstance(self.source_name, list) else []

    @property
    def summarised(self) -> list[str]:
        """The columns of a roll-up's source that this one reads."""
        return [name for name in (self.of, self.longitude, *(self.where.names if self.where else ())) if name]
