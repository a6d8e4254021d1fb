"""The schema of the YAML file. Nothing heavy is imported here."""

from hitherto.spec.duration import Duration
from hitherto.spec.root import Spec

__all__ = ["Duration", "Spec"]
