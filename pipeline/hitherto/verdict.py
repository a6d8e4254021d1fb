"""The outcome of one check on one partition."""

from dataclasses import dataclass, field
from typing import Any

from hitherto.catalog.checks import CHECKS


@dataclass(frozen=True)
class Verdict:
    check: str
    passed: bool
    message: str
    """The evidence in a sentence, whether the check passed or not."""
    blocking: bool = field(init=False)
    """As the check's entry in `CHECKS` says."""
    evidence: dict[str, Any] = field(default_factory=dict)
    """Figures for the UI and the report, as JSON values."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "blocking", CHECKS[self.check].blocking)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Verdict":
        return cls(value["check"], value["passed"], value["message"], value["evidence"])
