"""What the data cannot say, and how the user is asked for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from hitherto.errors import InputError

LONGEST_MENU = 8
T = TypeVar("T")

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
    known: str | None = None
    given: str | None = None


def settle(given: str | None, ask: Ask | None, question: str, guess: str, read: Callable[[str], T]) -> T:
    """Reads the flag, else an answer, else the guess. After an answer that `read` refuses, it asks again."""
    if given or not ask:
        return read(given or guess)
    while True:
        try:
            return read(ask(question, [], guess))
        except InputError as error:
            # The message starts with the flag, which nobody typed here.
            question = f"{str(error).partition(': ')[2]}\nTry again"


def pick(given: str | None, ask: Ask | None, question: str, menu: Mapping[str, str], read: Callable[[str], T]) -> T:
    """`settle` with a numbered menu of names and their meanings. The first is the guess."""
    numbered = {str(number): name for number, name in enumerate(islice(menu, LONGEST_MENU), 1)}
    width = max(map(len, numbered.values()))
    lines = [f"  {number}  {name:{width}}  {menu[name]}" for number, name in numbered.items()]
    question = "\n".join(["", question, *lines, "A number, or any name"])
    return settle(given, ask, question, numbered["1"], lambda answer: read(numbered.get(answer, answer)))
