"""Predict events from timestamped tables. Every prediction is the one that a run on that day would have made."""

from typing import TYPE_CHECKING

from hitherto.errors import CheckFailed, HithertoError, InputError
from hitherto.lazy import lazy_exports

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.curves import SurvivalCurves
    from hitherto.project import Project, compare, load
    from hitherto.time.splits import TemporalSplit

__all__ = [
    "CheckFailed",
    "HithertoError",
    "InputError",
    "Project",
    "SurvivalCurves",
    "TemporalSplit",
    "compare",
    "load",
]

# Imported on use, so that `hitherto --help` and an error in the YAML file need neither pandas nor scikit-learn.
__getattr__ = lazy_exports(
    __name__,
    Project="project",
    compare="project",
    load="project",
    SurvivalCurves="kinds.time_to_event.curves",
    TemporalSplit="time.splits",
)
