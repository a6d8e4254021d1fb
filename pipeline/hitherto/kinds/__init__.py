"""The four kinds of problem. Each supplies its rows, labels, metrics and models."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hitherto.history import History
    from hitherto.kinds.base import Kind

KINDS = {"window": "Window", "event": "Event", "forecast": "Forecast", "time_to_event": "TimeToEvent"}


def kind_of(history: "History") -> "Kind":
    name = history.spec.predict.kind
    return getattr(import_module(f"hitherto.kinds.{name}"), KINDS[name])(history)
