"""Choosing training rows, fitting a cutoff's models, blending them and explaining their predictions."""

from typing import TYPE_CHECKING

from hitherto.lazy import lazy_exports

if TYPE_CHECKING:
    from hitherto.learn.schedule import fit_cutoff
    from hitherto.learn.supervised import fit_supervised
    from hitherto.learn.training_rows import why_untrainable

__all__ = ["fit_cutoff", "fit_supervised", "why_untrainable"]

# Imported on use, because validating a spec reads the registry in this package.
__getattr__ = lazy_exports(
    __name__, fit_cutoff="schedule", fit_supervised="supervised", why_untrainable="training_rows"
)
