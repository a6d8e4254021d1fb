"""A technique's options are its function's parameters, so that they are declared, checked and documented once."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hitherto.errors import suggest
from hitherto.spec.base import SpecError


@cache
def options_of(function: Callable) -> dict[str, inspect.Parameter]:
    """The keyword-only parameters. `**more: Annotated[Any, other]` adds those of the function `other`."""
    options = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            options[name] = parameter
        elif parameter.kind is parameter.VAR_KEYWORD:
            options |= options_of(parameter.annotation.__metadata__[0])
    return options


def read_options(function: Callable, given: dict[str, Any], place: tuple[str, ...] = ()) -> dict[str, Any]:
    """The given options as the types that `function` declares. Raises a `SpecError` at the first that is wrong."""
    declared = options_of(function)
    values = {}
    for name, value in given.items():
        if name not in declared:
            hint = suggest(name, declared) if declared else "It has none."
            raise SpecError((*place, name), f'{function.__name__} has no option "{name}". {hint}')
        try:
            values[name] = TypeAdapter(declared[name].annotation).validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
            raise SpecError((*place, name), f"{value!r} does not fit: {reason}.") from None
    for name, parameter in declared.items():
        if parameter.default is parameter.empty and name not in given:
            raise SpecError(place, f'{function.__name__} needs the option "{name}". Add it to this line.')
    return values
