"""Users' own code, named in the spec by import path."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from hitherto.errors import InputError


def is_import_path(name: str) -> bool:
    return "." in name or ":" in name


def import_named(path: str, folder: Path) -> Any:
    """The object at `package.module.Name` or `module:name`. Modules beside the YAML file are found too."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f'cannot import "{path}": {error}. Install it, or put it beside the YAML file.') from error
