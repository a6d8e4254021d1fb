"""Reading a spec, and checking that its parts fit. Nothing heavy is imported, so a mistake is reported at once."""

from hitherto.validate.reading import read_spec

__all__ = ["read_spec"]
