"""Choosing training rows, fitting a cutoff's models, blending them and explaining their predictions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hitherto.models.schedule import fit_cutoff
    from hitherto.models.supervised import fit_supervised
    from hitherto.models.training_rows import why_untrainable

__all__ = ["fit_cutoff", "fit_supervised", "why_untrainable"]

# Imported on use, because validating a spec reads the registry in this package.
_HOMES = {"fit_cutoff": "schedule", "fit_supervised": "supervised", "why_untrainable": "training_rows"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hitherto.models' has no attribute {name!r}")
    return getattr(import_module(f"hitherto.models.{_HOMES[name]}"), name)
