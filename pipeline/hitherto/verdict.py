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
    measured: bool = True
    """False where there was nothing to check. That stops nothing, but is not counted or shown as a pass."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "blocking", CHECKS[self.check].blocking)

    @classmethod
    def unmeasured(cls, check: str, why: str) -> "Verdict":
        return cls(check, True, why, measured=False)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Verdict":
        return cls(value["check"], value["passed"], value["message"], value["evidence"], value.get("measured", True))
