"""The steps that are fitted on each model's training rows, and turn features into a model's matrix."""

from typing import TYPE_CHECKING, Literal

from hitherto.catalog.encoders import ENCODERS
from hitherto.spec.features import Encoded

if TYPE_CHECKING:
    from hitherto.encoders.preprocessor import Preprocessor
    from hitherto.spec.root import Spec

__all__ = ["ENCODERS", "Family", "make_preprocessor"]

Family = Literal["linear", "forest", "boosted"]


def make_preprocessor(spec: "Spec", encoded: dict[str, Encoded], family: Family, dense: bool = False) -> "Preprocessor":
    """The spec's encoders, then the family's defaults. `dense` is for a model that takes no sparse matrix."""
    from hitherto.encoders.preprocessor import Preprocessor

    return Preprocessor(encoded, family, dense, spec.folder)
