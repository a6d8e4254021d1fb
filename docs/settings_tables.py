"""The tables of settings.md, from the schema of the YAML file and of the models' `params`."""

import json
import re
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from hitherto.draft.schema import json_schema
from hitherto.spec import Duration, models
from hitherto.spec.base import Section

Schema = dict[str, Any]

DURATION = TypeAdapter(Duration).json_schema()["pattern"]
TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "`true`, `false`"}
BOUNDS = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most", "exclusiveMaximum": "below"}


@cache
def sections() -> dict[str, Schema]:
    """Each part of the file that has settings, by the name of its class."""
    schema = json_schema()
    params = [each for each in Section.__subclasses__() if each.__module__ == models.__name__]
    found = {"Spec": schema, **schema["$defs"], **{each.__name__: each.model_json_schema() for each in params}}
    # A column or a model may also be written as one word. Its settings are those of the long form.
    long_forms = {name: each if "properties" in each else each["anyOf"][-1] for name, each in found.items()}
    return {name: each for name, each in long_forms.items() if each["properties"]}


def anchor(heading: str) -> str:
    """The anchor that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def settings_table(name: str, page: str) -> str:
    section, rows = sections()[name], []
    for key, setting in section["properties"].items():
        meaning, _, default = " ".join(setting["description"].split()).partition(" Default: ")
        is_required = key in section.get("required", ())
        default = "required" if is_required else default.removesuffix(".") or _written(setting.get("default"))
        rows.append((not is_required, f"| `{key}` | {_takes(setting, page)} | {default} | {meaning} |"))
    required_first = [row for _, row in sorted(rows, key=lambda each: each[0])]
    return "\n".join(["| setting | takes | default | meaning |", "|---|---|---|---|", *required_first])


def _written(value: Any) -> str:
    return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _takes(setting: Schema, page: str) -> str:
    """The values that a setting takes, in words."""
    if options := setting.get("anyOf") or setting.get("oneOf"):
        words = [_takes(option, page) for option in options if option.get("type") != "null"]
        return " or ".join(dict.fromkeys(words)).replace(
            f"{words[0]} or list, each {words[0]}", f"{words[0]}, or a list"
        )
    if "$ref" in setting:
        return _link(setting["$ref"].rpartition("/")[2], page)
    if "const" in setting or "enum" in setting:
        return ", ".join(map(_written, setting.get("enum") or [setting["const"]]))
    match setting.get("type"):
        case None:
            return "one value, or a list"
        case list(types):
            return " or ".join(TYPES[each] for each in types)
        case "array" if "prefixItems" in setting:
            return f"pair of {_takes(setting['prefixItems'][0], page)}s"
        case "array":
            return f"list, each {_takes(setting['items'], page)}" if setting["items"] else "list"
        case "object":
            values = setting["additionalProperties"]
            return "names and values" if values is True else f"names, each with {_takes(values, page)}"
        case "string" if setting.get("pattern") == DURATION:
            return "duration"
        case name:
            bounds = ", ".join(f"{word} {setting[key]:,}" for key, word in BOUNDS.items() if key in setting)
            return (setting.get("format") or TYPES[name]) + (f" ({bounds})" if bounds else "")


def _link(name: str, page: str) -> str:
    """A link to the heading over a section's table."""
    before, marker, _ = page.partition(f"<!-- settings: {name} -->")
    if not marker:
        raise LookupError(f"settings.md needs a heading for {name}, and under it <!-- settings: {name} -->.")
    heading = re.findall(r"^#+ (.*)", before, re.M)[-1]
    return f"[{heading.lower()}](#{anchor(heading)})"
