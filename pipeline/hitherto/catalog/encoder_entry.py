"""What an entry in the registry of encoders is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

ColumnType = Literal["number", "category", "text", "date"]
NUMBER: tuple[ColumnType, ...] = ("number",)
CATEGORY: tuple[ColumnType, ...] = ("category", "text")
TEXT: tuple[ColumnType, ...] = ("text", "category")
ANY: tuple[ColumnType, ...] = ("number", "category", "text")


@dataclass(frozen=True)
class Encoder:
    build: Callable[..., Any]
    """Makes the transformer from the options. Its docstring is the entry's line in the docs."""
    topic: str
    takes: tuple[ColumnType, ...]
    """The types of column that can be named. A pattern matches only the first, but in a selection."""
    each: bool = False
    """Each input column gets a transformer of its own."""
    timed: bool = False
    """The transformer's X also has `as_of`, and `label_known_at` when fitting."""
    sparse: bool = False
    """The transformer is given `Columns`, in which sparse inputs stay sparse, and not a frame."""
    scaled: bool = False
    """The outputs are on the scale that the user asked for, which the defaults leave alone."""
    keep: bool = False
    """The inputs reach the model too, unless the line says `keep: false`."""
    files: bool = False
    """`build` is first given the folder where relative paths start."""
    extra: str | None = None
    """The optional dependencies that it needs."""

    @property
    def matches(self) -> tuple[ColumnType, ...]:
        return self.takes if self.topic == "selection" else self.takes[:1]


ENCODERS: dict[str, Encoder] = {}


def encoder(topic: str, takes: tuple[ColumnType, ...], **traits: Any) -> Callable[[Callable], Callable]:
    """Registers a function under its own name."""

    def register(build: Callable) -> Callable:
        ENCODERS[build.__name__] = Encoder(build, topic, takes, **traits)
        return build

    return register


def is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")
