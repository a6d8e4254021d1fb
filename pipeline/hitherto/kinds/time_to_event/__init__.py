"""How long until the next event? Learns from intervals that have not ended, and predicts a whole survival curve."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.curves import SurvivalCurves
    from hitherto.kinds.time_to_event.kind import TimeToEvent

__all__ = ["SurvivalCurves", "TimeToEvent"]

# Imported on use, because validating a spec reads this package's registry of models.
_HOMES = {"SurvivalCurves": "curves", "TimeToEvent": "kind"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
