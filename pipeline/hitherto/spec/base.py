"""What every part of the spec is made of."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from hitherto.errors import suggest

T = TypeVar("T")


def _known_zone(zone: str) -> str:
    if zone != "UTC" and zone not in (zones := available_timezones()):
        raise ValueError(f'"{zone}" is not a time zone. {suggest(zone, sorted(zones))[:120]}')
    return zone


TimeZone = Annotated[str, AfterValidator(_known_zone)]


class Section(BaseModel):
    """A part of the YAML file. Its attributes' docstrings become the JSON Schema's descriptions."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, populate_by_name=True, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_settings(cls, value: Any) -> Any:
        if isinstance(value, dict) and cls.model_config["extra"] == "forbid":
            settings = [field.alias or name for name, field in cls.model_fields.items()]
            for key in value:
                if key not in settings and key not in cls.model_fields:
                    raise SpecError((key,), f"no such setting. {suggest(key, settings)}")
        return value


class NamesEvents(Section):
    """A section whose `of` is a table, or `table.column`."""

    of: str

    @property
    def table(self) -> str:
        return self.of.partition(".")[0]

    @property
    def column(self) -> str | None:
        return self.of.partition(".")[2] or None


class SpecError(ValueError):
    """A value that does not fit the rest of the spec, with the keys that lead to it."""

    def __init__(self, place: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.place = place


@contextmanager
def placed_at(*place: str | int) -> Iterator[None]:
    """Gives the errors inside their place in the file."""
    try:
        yield
    except SpecError:
        raise
    except ValueError as error:
        raise SpecError(place, str(error)) from None


def refuse(condition: object, message: str) -> None:
    if condition:
        raise ValueError(message)


def as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


OneOrMany = Annotated[list[T], BeforeValidator(as_list, json_schema_input_type=Any)]
