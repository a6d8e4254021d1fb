"""The errors that users see as a message. Anything else is a bug, and keeps its traceback."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class HithertoError(Exception):
    """A run cannot go on. The message gives the place, the value and the fix."""

    exit_code = 1


class InputError(HithertoError):
    """The spec or the data is wrong."""

    exit_code = 2


class CheckFailed(HithertoError):
    """A blocking check failed, or a partition that failed one was asked for."""


class CannotTrain(HithertoError):
    """A cutoff has too little history for a model. It is skipped, with this reason."""


@contextmanager
def blaming(name: str, section: str = "features") -> Iterator[None]:
    """Gives an error in the user's input the name of the setting that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{section}.{name}: {error}") from None


@contextmanager
def reaching(place: str, hide_secrets: Callable[[str], str] = str) -> Iterator[None]:
    """For calls to a file system of fsspec's. Each raises its own library's errors, which have no common base."""
    try:
        yield
    except HithertoError:
        raise
    except ImportError as error:
        raise InputError(f"{place}: this kind of URL needs another package. {error}") from None
    except PermissionError as error:
        raise InputError(hide_secrets(f"{place}: access was refused: {error}. Check your rights to it.")) from None
    except Exception as error:
        said = f"{type(error).__name__}: {error}"
        raise HithertoError(hide_secrets(f"{place}: cannot be reached ({said}). Check it, and run again.")) from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The sentence that follows an unknown name: its nearest match, or else the choices."""
    names = list(choices)
    nearest = get_close_matches(str(word), names, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from: {', '.join(names) or 'nothing'}."
