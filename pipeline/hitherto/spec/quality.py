"""The sections that say what good data looks like."""

from typing import Any

from pydantic import ConfigDict, Field

from hitherto.errors import suggest
from hitherto.spec.base import Section, SpecError, as_list
from hitherto.spec.duration import Length
from hitherto.spec.tables import TableSpec


class Expectation(Section):
    """One of Great Expectations' expectations. The other keys are its arguments."""

    model_config = ConfigDict(extra="allow")

    table: str
    that: str
    """The expectation's name, with or without its `expect_`: `column_mean_to_be_between`."""

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def columns(self) -> list[str]:
        """The columns whose values it is about."""
        keys = ("column", "column_A", "column_B", "column_list")
        return [str(name) for key in keys for name in as_list(self.arguments.get(key, []))]


class Quality(Section):
    """Top-level settings. `Spec` inherits them."""

    expect: list[Expectation] = Field(default_factory=list)
    """What must hold of the rows that arrive before each cutoff. A failure blocks the cutoff."""
    longest_silence: Length | None = None
    """How long the outcomes may pause before `complete_until`. Default: judged from their earlier pauses."""


def check_expect(expect: list[Expectation], tables: dict[str, TableSpec]) -> None:
    for index, line in enumerate(expect):
        if line.table not in tables:
            raise SpecError(
                ("expect", index, "table"), f'there is no table "{line.table}". {suggest(line.table, tables)}'
            )
        columns = [name for name, column in tables[line.table].columns.items() if not column.lookup]
        for name in line.columns:
            if name not in columns:
                raise SpecError(
                    ("expect", index), f'table "{line.table}" has no column "{name}". {suggest(name, columns)}'
                )
