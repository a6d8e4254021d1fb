"""How long until the next event? Learns from intervals that have not ended, and predicts a whole survival curve."""

from typing import TYPE_CHECKING

from hitherto.lazy import lazy_exports

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.curves import SurvivalCurves
    from hitherto.kinds.time_to_event.kind import TimeToEvent

__all__ = ["SurvivalCurves", "TimeToEvent"]

# Imported on use, because validating a spec reads this package's registry of models.
__getattr__ = lazy_exports(__name__, SurvivalCurves="curves", TimeToEvent="kind")
