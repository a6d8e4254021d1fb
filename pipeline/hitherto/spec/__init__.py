"""The YAML file, read and validated. Nothing here imports pandas, so a mistake is reported at once."""

from hitherto.spec.duration import Duration
from hitherto.spec.reading import read_spec
from hitherto.spec.root import Spec

__all__ = ["Duration", "Spec", "read_spec"]
