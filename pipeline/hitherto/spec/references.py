"""Checks that the parts of a spec fit each other."""

from hitherto.spec.root import Spec


def check_references(spec: Spec) -> None:
    """Raises a `Misfit` at the first name that points to nothing, or setting that contradicts another."""
