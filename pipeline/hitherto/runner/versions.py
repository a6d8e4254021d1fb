"""Fingerprints of what makes a partition apart from data: the spec, Hitherto's code and the user's own."""

import re
import sys
import uuid
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from hitherto.spec import Spec
from hitherto.spec.features import Encoded, Feature, Function, WithOptions
from hitherto.spec.operations import Operations
from hitherto.store import digest

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("hitherto", "numpy", "pandas", "numba", "scipy", "scikit-learn", "statsmodels", "holidays")
_PRESENTATION = ("report", "commands", "demos", "draft")
_IMPORT_PATH = re.compile(r"[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+")
_first_seen: dict[Path, str] = {}


@cache
def library_versions() -> dict[str, str]:
    return {"python": ".".join(map(str, sys.version_info[:2]))} | {name: metadata.version(name) for name in _LIBRARIES}


@cache
def engine_version() -> str:
    """Changes with any line of the code that computes results, and with the libraries that it rests on."""
    files = [path for path in _PACKAGE.rglob("*.py") if path.relative_to(_PACKAGE).parts[0] not in _PRESENTATION]
    return digest([library_versions(), _contents(files)])


@cache
def report_version() -> str:
    return _contents([path for path in (_PACKAGE / "report").rglob("*.*") if path.suffix != ".pyc"])


def settings(spec: Spec, *left_out: str) -> dict[str, Any]:
    """The settings that can change a result. Where data comes from cannot: its content has its own fingerprint."""
    unrelated = {*Operations.model_fields, "expect", "name", "complete_until", "cutoffs", "act", *left_out}
    places = {"__all__": {"source", "table", "query", "asset", "cursor"}}
    shown = {"show": spec.act.show if spec.act else []}  # No model reads these columns.
    return spec.model_dump(exclude=dict.fromkeys(unrelated, True) | {"tables": places}) | shown


def definitions(features: dict[str, Feature]) -> str:
    """A fingerprint of the features that are stored."""
    return digest({name: feature.model_dump() for name, feature in stored(features).items()})


def stored(features: dict[str, Feature]) -> dict[str, Feature]:
    return {name: feature for name, feature in features.items() if not isinstance(feature, Encoded)}


def import_paths(spec: Spec) -> list[str]:
    """The estimators and transformers that a fitted model may hold."""
    encoders = [feature.encode for feature in spec.features.values() if isinstance(feature, Encoded)]
    return [name for name in (*encoders, *(model.model for model in spec.models or ())) if _IMPORT_PATH.fullmatch(name)]


def own_code(spec: Spec) -> dict[str, str]:
    """For the features and for the models, the version of the code and files that the spec names."""
    functions = [feature.python for feature in spec.features.values() if isinstance(feature, Function)]
    options = {name: feature.options for name, feature in spec.features.items() if isinstance(feature, WithOptions)}
    return {
        "features": digest(
            [
                [_code_version(path, spec.folder) for path in functions],
                [list(_files(options.get(name), spec.folder)) for name in stored(spec.features)],
            ]
        ),
        "models": digest(
            [
                [_code_version(path, spec.folder) for path in import_paths(spec)],
                list(_files(list(options.values()), spec.folder)),
            ]
        ),
    }


def names_own_code(spec: Spec) -> bool:
    """Whether the spec names a function, an estimator or a transformer that is in no installed package."""
    functions = [feature.python for feature in spec.features.values() if isinstance(feature, Function)]
    packages = {_package_of(path) for path in (*functions, *import_paths(spec))} - {"sklearn", *_LIBRARIES}
    places = [_place_of(package, spec.folder) for package in packages]
    return not all(place and _is_installed(place) for place in places)


def _package_of(path: str) -> str:
    return re.split("[.:]", path)[0]


def _place_of(package: str, folder: Path) -> Path | None:
    """A module's file or a package's folder, without importing it."""
    loaded = getattr(sys.modules.get(package), "__spec__", None)
    found = None if package == "__main__" else loaded or PathFinder.find_spec(package, [*sys.path, str(folder)])
    places = found and (list(found.submodule_search_locations or ()) or [found.origin])
    return Path(places[0]) if places and places[0] else None


def _is_installed(place: Path) -> bool:
    return place.parent.name in ("site-packages", "dist-packages")


def _code_version(path: str, folder: Path) -> str:
    """An installed package's version, or else the text of the module and of each neighbour that it imports."""
    package = _package_of(path)
    if package in ("sklearn", *_LIBRARIES):
        return ""
    place = _place_of(package, folder)
    if place is None:
        return uuid.uuid4().hex  # Code with no file, as in a notebook, cannot be shown to be unchanged.
    if _is_installed(place):
        return digest([metadata.version(name) for name in metadata.packages_distributions().get(package, ())])
    files = list(place.rglob("*.py")) if place.is_dir() else [place]
    finder = ModuleFinder([str(place.parent)])
    for file in files:
        try:
            finder.run_script(str(file))
        except (SyntaxError, ImportError, AttributeError):
            continue  # Importing it gives the better message. Its own text still counts.
    neighbours = [Path(name) for module in finder.modules.values() if (name := getattr(module, "__file__", None))]
    version = _contents([*files, *neighbours])
    if package not in sys.modules or place not in _first_seen:
        _first_seen[place] = version
    # A process that imported the module before it was edited still runs the old code, and must not vouch for the new.
    return version if version == _first_seen[place] else digest([_first_seen[place], version])


def _files(value: Any, folder: Path) -> Iterator[tuple[str, int, int]]:
    """The size and time of each file that an option names, such as a file of word vectors."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files(item, folder)
    elif isinstance(value, str):
        try:
            status = (folder / value).stat()
        except (OSError, ValueError):
            return
        if (folder / value).is_file():
            yield value, status.st_size, status.st_mtime_ns


def _contents(files: list[Path]) -> str:
    return digest([digest(path.read_bytes()) for path in sorted(set(files))])
