"""The JSON Schema of the YAML file, for editors. It is made from the classes that validate the file."""

from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema

from hitherto.spec import Duration, Spec
from hitherto.spec.columns import ColumnType
from hitherto.spec.features import LISTED_OPTIONS


class _DefaultsAsWritten(GenerateJsonSchema):
    def encode_default(self, default: Any) -> Any:
        return str(default) if isinstance(default, Duration) else super().encode_default(default)


def json_schema() -> dict[str, Any]:
    """pydantic's schema, widened by the short forms that are spelled out before it validates."""
    schema = Spec.model_json_schema(schema_generator=_DefaultsAsWritten)
    del schema["properties"]["folder"]
    sections = schema["$defs"]
    sections["Column"] = {"anyOf": [{"enum": list(get_args(ColumnType))}, sections["Column"]]}
    sections["ModelSpec"] = {"anyOf": [{"type": "string"}, sections["ModelSpec"]]}
    sections["Training"]["properties"]["seasonal"]["anyOf"].append({"type": "boolean"})
    aggregate = sections["Aggregate"]["properties"]
    aggregate["ranges"] = {
        "description": "With `days_since`: a flag for the stretch between each of these lengths and the next.",
        "type": "array",
        "items": aggregate["offset"],
    }
    for options, name in [
        *((aggregate, name) for name in LISTED_OPTIONS),
        (sections["Derived"]["properties"], "derive"),
    ]:
        options[name] = _or_a_list(options[name])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Hitherto"}


def _or_a_list(option: dict[str, Any]) -> dict[str, Any]:
    about = {key: option[key] for key in ("title", "description", "default") if key in option}
    return about | {"anyOf": [option, {"type": "array", "items": option, "minItems": 1}]}
