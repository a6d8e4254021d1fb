"""Predict events from timestamped tables. Every prediction is the one that a run on that day would have made."""

from typing import TYPE_CHECKING

from hitherto.errors import CheckFailed, HithertoError, InputError
from hitherto.lazy import imported_on_use

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.curves import SurvivalCurves
    from hitherto.models.splits import TemporalSplit
    from hitherto.project import Project, load

__all__ = ["CheckFailed", "HithertoError", "InputError", "Project", "SurvivalCurves", "TemporalSplit", "load"]

# Imported on use, so that `hitherto --help` and an error in the YAML file need neither pandas nor scikit-learn.
_HOMES = {
    "Project": "project",
    "load": "project",
    "SurvivalCurves": "kinds.time_to_event.curves",
    "TemporalSplit": "models.splits",
}
__getattr__ = imported_on_use(__name__, _HOMES)
