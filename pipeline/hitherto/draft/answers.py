"""What the data cannot say, and how the user is asked for it."""

from collections.abc import Callable
from dataclasses import dataclass

Ask = Callable[[str, list[str], str], str]
"""`ask(question, choices, default)`. With no choices, any text is an answer."""


@dataclass(frozen=True)
class Answers:
    """The flags of `hitherto init`. What is None is asked at a terminal, and guessed without one."""

    name: str | None = None
    entity: str | None = None
    predict: str | None = None
    kind: str | None = None
    horizon: str | None = None
    timezone: str | None = None
    dates: str | None = None
    """`day-first` or `month-first`. It is never guessed."""
    encoding: str | None = None


def settle(given: str | None, ask: Ask | None, question: str, choices: list[str], guess: str) -> str:
    if given:
        return given
    return ask(question, choices, guess) if ask and len(choices) != 1 else guess
