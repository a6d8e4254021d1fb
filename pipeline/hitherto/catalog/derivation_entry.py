"""What an entry in the registry of derivations is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

InputType = Literal["number", "text", "date", "code"]


@dataclass(frozen=True)
class Derivation:
    compute: Callable[..., Any]
    """Takes a column for each input, then the options. Its docstring is the entry's line in the docs."""
    topic: str
    takes: dict[str, InputType]
    """What each name in `of` stands for, in order."""
    phrase: str
    """The feature in words: `{}` is the first input, `{other}` what it is compared with, and `{table}` that option."""
    least: int
    """How many of the inputs must be given."""


DERIVATIONS: dict[str, Derivation] = {}


def derivation(
    topic: str, takes: dict[str, InputType], phrase: str, least: int | None = None
) -> Callable[[Callable], Callable]:
    """Registers a function under its own name."""

    def register(compute: Callable) -> Callable:
        DERIVATIONS[compute.__name__] = Derivation(compute, topic, takes, phrase, least or len(takes))
        return compute

    return register
