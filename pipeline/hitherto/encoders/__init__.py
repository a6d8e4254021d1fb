"""The steps that are fitted on each model's training rows, and turn features into a model's matrix."""

from hitherto.encoders.preprocessor import Family, Preprocessor
from hitherto.spec.features import Encoded
from hitherto.spec.root import Spec


def make_preprocessor(spec: Spec, encoded: dict[str, Encoded], family: Family, dense: bool = False) -> Preprocessor:
    return Preprocessor(encoded, family, dense, spec.folder)
