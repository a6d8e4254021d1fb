"""The sections that say what good data looks like."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from hitherto.spec.base import Section, as_list
from hitherto.spec.duration import Length


class Expectation(Section):
    """One of Great Expectations' expectations. The other keys are its arguments."""

    model_config = ConfigDict(extra="allow")

    table: str
    """The table whose rows it is about."""
    that: str
    """The expectation's name, with or without its `expect_`: `column_mean_to_be_between`."""
    severity: Literal["critical", "warning", "info"] = "critical"
    """Only a critical line blocks when it fails. The others warn."""

    @property
    def check(self) -> str:
        """The check that reports it."""
        return "expectations" if self.severity == "critical" else "soft_expectations"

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
    """How long the outcomes may pause with nothing missing. Default: judged from their own rhythm."""
