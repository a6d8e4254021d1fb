"""The sections that say what good data looks like."""

from typing import Any

from pydantic import ConfigDict, Field

from hitherto.spec.base import Section
from hitherto.spec.duration import Length


class Expectation(Section):
    """One of Great Expectations' expectations. The other keys are its arguments."""

    model_config = ConfigDict(extra="allow")

    table: str
    that: str
    """The expectation's name, with or without its `expect_`: `column_mean_to_be_between`."""

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Quality(Section):
    """Top-level settings. `Spec` inherits them."""

    expect: list[Expectation] = Field(default_factory=list)
    """What must hold of the rows that arrive before each cutoff. A failure blocks the cutoff."""
    longest_silence: Length | None = None
    """How long the outcomes may pause before `complete_until`. Default: judged from their earlier pauses."""
