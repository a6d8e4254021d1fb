"""`${VAR}` in a source, and keeping what it stands for out of every message."""

import os
import re
from urllib.parse import quote, unquote

from hitherto.errors import InputError

NOT_A_URL = "not a database URL. Write dialect://user:${PASSWORD}@host/name, with %40 for an @."
VARIABLE = re.compile(r"\$\{(\w+)\}")
# What stands before a password: the user in a URL, also where its :// is mistyped or left out; or a parameter's name.
_USER = r"""://[^:/\s]*:|(?:^|[\s"'/\\])[^:/\\\s"']+:(?![/\\])"""
_PARAMETER = r"(?:password|pwd|token|secret|signature|\bsig|api_?key)="
_PASSWORD = re.compile(rf"({_USER})(\S+)(?=@)|({_PARAMETER})([^&;\s]+)", re.IGNORECASE)
_shown_as: dict[str, str] = {}


def expand(text: str, place: str) -> str:
    """The text with each `${VAR}` read from the environment. From then on, `redact` hides those values."""

    def value_of(variable: re.Match[str]) -> str:
        value = os.environ.get(variable[1])
        if not value:
            raise InputError(f"{place}: the environment variable {variable[1]} is not set. Export it and run again.")
        _shown_as[value] = variable[0]
        if "://" in text[: variable.start()] and "@" in text[variable.end() :]:
            # Unescaped, a password's "@" or "/" would end it early, and its tail would be taken for the host.
            value = quote(value, safe="%")
            _shown_as[value] = variable[0]
        return value

    expanded = VARIABLE.sub(value_of, text)
    for found in _PASSWORD.finditer(expanded):
        password = found[2] or found[4]
        for spelling in (password, unquote(password)):
            _shown_as.setdefault(spelling, "***")
    return expanded


def redact(text: str) -> str:
    """The text without the value of any `${VAR}` that has been read, and without any URL's password."""
    if _shown_as:
        secrets = "|".join(map(re.escape, sorted(_shown_as, key=len, reverse=True)))
        text = re.sub(rf"(?<![^\W_])(?:{secrets})(?![^\W_])", lambda found: _shown_as[found[0]], text)
    return _PASSWORD.sub(_hide_password, text)


def refuse_mistyped_url(path: str, place: str) -> None:
    """For a path that leads to no file. No part of it is quoted, since nothing says where a password would end."""
    if "://" not in path and re.search(r"[^:]{2}:.*@", path):
        raise InputError(f"{place}: {NOT_A_URL}")


def _hide_password(found: re.Match[str]) -> str:
    return found[0] if VARIABLE.fullmatch(found[2] or found[4]) else f"{found[1] or found[3]}***"
