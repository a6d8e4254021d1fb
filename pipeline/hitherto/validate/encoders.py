"""Checks the spec's `encode` lines, before any data is read."""

from fnmatch import fnmatchcase

from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS, entry_for, is_pattern
from hitherto.catalog.extras import check_installed
from hitherto.catalog.kinds import KINDS
from hitherto.catalog.options import read_options
from hitherto.catalog.stemmers import stemmer_for
from hitherto.errors import InputError, suggest
from hitherto.plugins import is_import_path
from hitherto.spec.base import SpecError
from hitherto.spec.features import Encoded
from hitherto.spec.root import Spec

Place = tuple[str, ...]


def check_encoders(spec: Spec) -> None:
    lines = {name: line for name, line in spec.features.items() if isinstance(line, Encoded)}
    known = [*(name for name in spec.features if name not in lines), *spec.given]
    for name, line in lines.items():
        place = ("features", name)
        times = _check_options(spec, line, place).get("times") or []
        for key, words in {"of": line.of, "times": times}.items():
            for word in words:
                _check_input(spec, word, known, (*place, key))
        known += [name, *line.of]


def _check_options(spec: Spec, line: Encoded, place: Place) -> dict:
    options = line.options
    if not isinstance(keep := options.pop("keep", False), bool):
        raise SpecError((*place, "keep"), f"{keep!r} does not fit. Write true or false.")
    if is_import_path(line.encode):
        return {}
    if line.encode not in ENCODERS:
        hint = f"Write derive: {line.encode}." if line.encode in DERIVATIONS else suggest(line.encode, ENCODERS)
        raise SpecError((*place, "encode"), f'"{line.encode}" is not an encoder or an import path. {hint}')
    entry = entry_for(line.encode)
    options = read_options(entry.build, options, place)
    if entry.topic == "selection" and keep:
        raise SpecError((*place, "keep"), "a selection that keeps all its inputs does nothing. Remove keep.")
    if "path" in options and not (spec.folder / options["path"]).is_file():
        raise SpecError((*place, "path"), f'there is no file "{options["path"]}". Paths start at the YAML file.')
    try:
        if entry.extra:
            check_installed(entry.extra)
        for option in ("stem", "lemmas"):
            if options.get(option):
                stemmer_for(option, options[option])
    except InputError as error:
        raise SpecError(place, str(error)) from None
    return options


def _check_input(spec: Spec, word: str, known: list[str], place: Place) -> None:
    if word in known or (place[-1] == "of" and "." in word and not is_pattern(word)):
        return
    if word in spec.features:
        raise SpecError(place, f'"{word}" is not fitted yet. Encoders run in order, so write it above this one.')
    # Automatic features, a pivot's columns and a forecast's own get their names from the data.
    pivots = [name for name, line in spec.features.items() if getattr(line, "pivot", None)]
    is_pivoted = any(word.startswith(f"{name}_") for name in pivots)
    if spec.automatic or is_pivoted or KINDS[spec.predict.kind].has_own_inputs:
        return
    if not is_pattern(word):
        raise SpecError(place, f'there is no feature "{word}". {suggest(word, known)}')
    if not any(fnmatchcase(name, word) for name in known):
        raise SpecError(place, f'"{word}" matches no feature. {suggest(word, known)}')
