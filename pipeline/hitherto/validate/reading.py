"""From a YAML file or a dict to a `Spec`, with each mistake reported at its line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hitherto.errors import InputError
from hitherto.spec.base import SpecError
from hitherto.spec.features import spell_out
from hitherto.spec.root import Spec
from hitherto.validate.derived_tables import resolve_tables
from hitherto.validate.known import with_label_timing
from hitherto.validate.references import check_references

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
DEEPEST = 20
MAX_FEATURES = 10_000

Place = tuple[str | int, ...]


def read_spec(source: str | Path | Mapping[str, Any]) -> Spec:
    """The validated spec in a YAML file, or in a dict of the same shape."""
    if isinstance(source, Mapping):
        return _validate(dict(source), "spec", {})
    path = Path(source)
    content, lines = _parse(path)
    return _validate(content | {"folder": path.resolve().parent}, str(path), lines)


def _parse(path: Path) -> tuple[dict[str, Any], dict[Place, int]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes. Is this the YAML file?")
        loader = yaml.SafeLoader(path.read_bytes())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}: not a Hitherto spec. `hitherto init` drafts one.")
        lines: dict[Place, int] = {}
        _note_lines(root, (), lines, path)
        return loader.construct_document(root), lines
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `hitherto init` drafts a spec.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}. Check indents and quotes.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise InputError(f"{path}: nests deeper than the limit of {DEEPEST} levels. Flatten it.") from None


def _note_lines(node: yaml.Node, place: Place, lines: dict[Place, int], path: Path) -> None:
    """Walks the file before it is built, so that repeated keys and runaway aliases are refused."""
    if len(place) > DEEPEST or len(lines) > MAX_VALUES:
        raise InputError(
            f"{path}:{node.start_mark.line + 1}: past the limit of {DEEPEST} levels or {MAX_VALUES:,} values. "
            "Remove aliases that repeat each other."
        )
    children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(index, item, item) for index, item in enumerate(node.value)]
    for name, marker, child in children:
        line = marker.start_mark.line + 1
        if (*place, name) in lines:
            raise InputError(f'{path}:{line}: "{name}" is also set on line {lines[*place, name]}. Keep one.')
        if marker is not child and not marker.tag.endswith("merge"):
            marker.tag = "tag:yaml.org,2002:str"  # A column named `on`, `no` or `2024` is still a name.
        lines[*place, name] = line
        _note_lines(child, (*place, name), lines, path)


def _validate(content: dict[str, Any], file: str, lines: dict[Place, int]) -> Spec:
    written_as: dict[str | int, str] = {}

    def report(place: Sequence[str | int], message: str) -> str:
        if len(place) > 1 and place[0] == "features":
            place = (place[0], written_as.get(place[1], place[1]), *place[2:])
        line = next((lines[key] for size in range(len(place), 0, -1) if (key := tuple(place[:size])) in lines), None)
        return f"{file}{f':{line}' if line else ''}: {'.'.join(map(str, place))}: {message}"

    try:
        if isinstance(content.get("features"), dict):
            content["features"] = _spell_out_features(content["features"], written_as)
        spec = resolve_tables(Spec.model_validate(content))
        check_references(spec)
        if (timed := with_label_timing(spec)) != spec:
            check_references(spec := timed)
    except SpecError as misfit:
        raise InputError(report(misfit.place, str(misfit))) from None
    except ValidationError as error:
        problems = dict(reversed([_explain(problem, content) for problem in error.errors()]))
        raise InputError("\n".join(dict.fromkeys(report(*each) for each in reversed(problems.items())))) from None
    return spec


def _spell_out_features(lines: dict[str, Any], written_as: dict[str | int, str]) -> dict[str, Any]:
    features: dict[str, Any] = {}
    for written, line in lines.items():
        for name, feature in spell_out(written, line):
            if name in features:
                raise SpecError(("features", written), f'makes "{name}", as "{written_as[name]}" does. Rename one.')
            if len(features) == MAX_FEATURES:
                raise SpecError(("features", written), f"past the limit of {MAX_FEATURES:,} features. Shorten lists.")
            features[name], written_as[name] = feature, written
    return features


def _explain(problem: ErrorDetails, content: Any) -> tuple[Place, str]:
    """The keys that lead to a pydantic error, without its names for union members, and the error in plain words."""
    place: list[str | int] = []
    for key in problem["loc"]:
        if key in content if isinstance(content, dict) else isinstance(content, list) and key in range(len(content)):
            place.append(key)
            content = content[key]
    last = problem["loc"][-1] if problem["loc"] else ""
    match problem["type"]:
        case "missing":
            return (*place, last), "this setting is required. Add it."
        case "value_error":
            error = problem["ctx"]["error"]
            return (*place, *getattr(error, "place", ())), str(error)
        case "union_tag_invalid" | "union_tag_not_found":
            return (*place, "kind"), "must be one of: window, event, forecast, time_to_event."
    # A source may hold a password, and a whole section may hold a source.
    shown = isinstance(content, str | int | float) and "://" not in str(content)
    return tuple(place), f"{problem['msg']}{f', not {content!r}' if shown else ''}."
