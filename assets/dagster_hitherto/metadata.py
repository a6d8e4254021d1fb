"""What the UI shows of a partition. Numbers are plotted, and text is never Markdown or a link."""

import math
from collections.abc import Mapping
from typing import Any

import dagster as dg

from hitherto.store import Manifest
from hitherto.verdict import Verdict

Metadata = dict[str, dg.MetadataValue]


def of_partition(manifest: Manifest) -> Metadata:
    """The metrics of `best` stand alone, so that each gets a plot by month."""
    best = manifest.metadata.get("metrics", {}).get("best", {})
    reason = {manifest.status: manifest.reason} if manifest.reason else {}
    return _typed(reason | best | manifest.metadata)


def of_verdict(verdict: Verdict) -> Metadata:
    message = verdict.message if verdict.measured else f"Nothing to check. {verdict.message}".strip()
    return _typed({"verdict": message} | verdict.evidence)


def _typed(values: Mapping[str, Any]) -> Metadata:
    typed: Metadata = {}
    for name, value in values.items():
        match value:
            case bool():
                typed[name] = dg.MetadataValue.bool(value)
            case int():
                typed[name] = dg.MetadataValue.int(value)
            case float() if math.isfinite(value):
                typed[name] = dg.MetadataValue.float(value)
            case str():
                typed[name] = dg.MetadataValue.text(value)
            case dict() | list() if value:
                typed[name] = dg.MetadataValue.json(value)
    return typed
