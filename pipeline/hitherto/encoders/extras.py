"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from hitherto.errors import InputError


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed. Run: pip install 'hitherto[{extra}]'") from error
