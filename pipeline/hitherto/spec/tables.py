"""The `tables` section: where each table comes from, its columns, and when its values are known."""

from typing import Any, Literal

from pydantic import Field, model_validator

from hitherto.spec.base import OneOrMany, Section
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.expression import Expression

ColumnType = Literal["id", "number", "category", "text", "flag", "date", "timestamp"]


class Column(Section):
    type: ColumnType
    source_name: str | None = Field(None, alias="from")
    """The column's name in the source, where it differs."""
    known: str | None = None
    """The date column that this one is hidden with, or `ahead` for a date fixed when its row was written."""
    to: str | None = None
    """The table that this id points to."""
    lookup: str | None = None
    """`table.column`: not read from the source, but taken from that table as it stood at each row's own time."""
    expires: Length | None = None
    """How long a value stands as the latest one."""
    sensitive: bool = False
    """Never reaches a model. The report compares results across its groups."""
    vouched: bool = False
    """The user vouches that this column is never overwritten or filled in later."""
    min: float | None = None
    max: float | None = None
    allowed: list[str | float] | None = None
    required: bool = False
    missing: OneOrMany[str | float] = Field(default_factory=list)
    """This column's own spellings of a missing value."""
    format: str | None = None
    """A strptime format, such as `%d/%m/%Y`."""

    @model_validator(mode="before")
    @classmethod
    def _type_alone(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value

    @property
    def is_date(self) -> bool:
        return self.type in ("date", "timestamp")


class TableSpec(Section):
    source: str | None = None
    """A SQLAlchemy URL, or a path or glob relative to the YAML file. `${VAR}` is read from the environment."""
    table: str | None = None
    query: str | None = None
    asset: str | None = None
    """The Dagster asset that writes this source."""
    time: str | None = None
    """The column that says when a row happens, or `parent.column` to take it from the row that an id points to."""
    period: Length | None = None
    """How long a row covers, from its time."""
    recorded: str | None = None
    """The column that says when a row was entered."""
    delay: Duration = NO_TIME
    """How long rows take to arrive."""
    ahead: bool | Length = False
    """A table of plans: known from `recorded` alone, or this long before its time."""
    static: bool = False
    """The table has no time, and the user vouches that it never changes."""
    key: OneOrMany[str] = Field(default_factory=list)
    duplicates: Literal["first", "last"] | None = None
    deleted: str | None = None
    """The flag column that marks a revision as a deletion."""
    where: Expression | None = None
    columns: dict[str, Column]

    def hidden_with(self, name: str) -> str | None:
        """The date column that must pass before the column `name` can be seen, if any (time rule 5)."""
        column = self.columns[name]
        if column.known == "ahead" or name in (self.time, self.recorded):
            return None
        return column.known or (name if column.is_date else None)
