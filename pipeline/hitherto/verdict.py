"""The outcome of one check on one partition."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Verdict:
    check: str
    passed: bool
    message: str
    """The evidence in a sentence, whether the check passed or not."""
    blocking: bool = True
    evidence: dict[str, Any] = field(default_factory=dict)
    """Figures for the UI and the report, as JSON values."""
