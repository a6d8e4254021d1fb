"""Gives an error in the user's input the name of the feature that it concerns."""

from collections.abc import Iterator
from contextlib import contextmanager

from hitherto.errors import InputError


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"features.{name}: {error}") from None
