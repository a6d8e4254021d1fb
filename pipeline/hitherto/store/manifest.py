"""The record of one partition: what it was made from, and how its checks went."""

import hashlib
import json
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from hitherto.verdict import Verdict

Status = Literal["done", "skipped", "failed", "blocked", "waiting"]


def digest(value: Any) -> str:
    """A fingerprint of bytes, or of anything that JSON can hold."""
    content = value if isinstance(value, bytes) else json.dumps(value, default=str).encode()
    return hashlib.sha256(content).hexdigest()[:32]


@dataclass(frozen=True)
class Manifest:
    stage: str
    key: str | None
    """The cutoff, as in "2024-01-01". The report has none."""
    status: Status
    """`blocked` (an input failed a check) and `waiting` (the data has no such cutoff yet) are never stored."""
    reason: str = ""
    """Why the status is not `done`."""
    inputs: dict[str, str] = field(default_factory=dict)
    """A fingerprint of each thing that the partition was made from, under its name in words."""
    verdicts: list[Verdict] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)
    """The checksum of each file that belongs to the partition, and its stamp, which saves reading it to check."""
    token: str = ""
    """The token of the build graph under which it was built."""
    built_at: str = ""

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Manifest":
        known = {each.name: value[each.name] for each in fields(cls) if each.name in value}
        return replace(cls(**known), verdicts=[Verdict.from_json(verdict) for verdict in value["verdicts"]])

    @property
    def fingerprint(self) -> str:
        return digest(self.inputs)

    @property
    def usable(self) -> bool:
        return self.status in ("done", "skipped")

    @property
    def name(self) -> str:
        return f"{self.stage} {self.key}" if self.key else self.stage
