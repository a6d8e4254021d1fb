"""Choosing training rows, fitting a cutoff's models, blending them and explaining their predictions."""

from typing import TYPE_CHECKING

from hitherto.lazy import imported_on_use

if TYPE_CHECKING:
    from hitherto.models.schedule import fit_cutoff
    from hitherto.models.supervised import fit_supervised
    from hitherto.models.training_rows import why_untrainable

__all__ = ["fit_cutoff", "fit_supervised", "why_untrainable"]

# Imported on use, because validating a spec reads the registry in this package.
_HOMES = {"fit_cutoff": "schedule", "fit_supervised": "supervised", "why_untrainable": "training_rows"}
__getattr__ = imported_on_use(__name__, _HOMES)
