"""The `features` section. The key that a line has (`agg`, `expr`, `derive`, `python`, `encode`) picks its form."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, product
from typing import Annotated, Any

from pydantic import ConfigDict, Discriminator, Field, Tag

from hitherto.spec.base import NamesEvents, OneOrMany, Section
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.expression import Expression

EVERYONE = "everyone"
LISTED_OPTIONS = ("agg", "q", "n", "half_life", "window", "next", "offset")


class Described(Section):
    description: str | None = None
    """The feature in words, for reasons and the report."""


class Aggregate(NamesEvents, Described):
    """A summary of the events that were visible at a row's instant."""

    of: str
    """A table, `table.column`, or `table.link.column` for a column of the row that an id points to."""
    agg: str
    """The aggregation, such as `count`, `sum`, `last` or `days_since`."""
    where: Expression | None = None
    """Only the events that match."""
    window: Length | None = None
    """How far back to look. Default: everything that is visible."""
    offset: Duration = NO_TIME
    """Sets the window back: with `window: 1y`, an offset of `1y` looks from two years to one year ago."""
    next: Length | None = None
    """Looks this far forward instead, at dates and plans that are known ahead."""
    by: str | None = None
    """Summarises the group that the entity is in (`table.column`), or `everyone`."""
    via: str | None = None
    """Summarises the entity that this link (`table.column`) points to."""
    among: str | None = None
    """Compares the entity's latest value with those of its peers in this group, or of `everyone`."""
    same: str | None = None
    """Only the entity's events that share this given column's value with the row."""
    per: str | None = None
    """Summarises groups, not rows: the entity's rows that share this column count as one, and their values add up."""
    relative_to: str | None = None
    """Takes from each value the year's mean of its group (a column of the table, or `everyone`), as it stood then."""
    pivot: str | None = None
    """Makes one feature for each common value of this category column."""
    range: tuple[Duration, Duration] | None = None
    """With `days_since`: 1 where the time since the event is at least the first length and under the second."""
    q: float | None = Field(None, ge=0, le=1)
    """The quantile, for `quantile`."""
    n: int | None = Field(None, ge=1)
    """How many rows back, for `lag`. 1 is the latest."""
    half_life: Length | None = None
    """The age at which a value counts half, for `ewm` and `decayed`."""
    longitude: str | None = None
    """The longitude column, for `speed`, whose `of` is the latitude."""


class Formula(Described):
    """Arithmetic over other features of the row."""

    expr: Expression
    """An expression over the row's other features."""


class Function(Described):
    """A user's own function of the visible rows of a table."""

    python: str
    """`module:function`, called as `function(visible_rows, rows)` for each instant. It returns a value a row."""
    of: str
    """The table whose visible rows the function is given."""


class WithOptions(Described):
    """A form whose other keys are the options of an entry in a registry."""

    model_config = ConfigDict(extra="allow")

    of: OneOrMany[str] = Field(default_factory=list)
    """Other features of the row, `as_of`, or `table.column` for the entity's latest value."""

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Derived(WithOptions):
    """A function of the row's other features that learns nothing from data."""

    derive: str
    """The derivation, such as `weekday`. Its options are further keys of the line."""


class Encoded(WithOptions):
    """A transformer that is fitted on each model's training rows. It is not stored with the features."""

    encode: str
    """The encoder, or a scikit-learn transformer's import path. Its options are further keys of the line."""


FORMS = {"agg": Aggregate, "expr": Formula, "python": Function, "derive": Derived, "encode": Encoded}


def _form(value: Any) -> str | None:
    keys = value if isinstance(value, dict) else getattr(type(value), "model_fields", ())
    return next((f"<{key}>" for key in reversed(FORMS) if key in keys), None)


Feature = Annotated[
    Annotated[Aggregate, Tag("<agg>")]
    | Annotated[Formula, Tag("<expr>")]
    | Annotated[Function, Tag("<python>")]
    | Annotated[Derived, Tag("<derive>")]
    | Annotated[Encoded, Tag("<encode>")],
    Discriminator(
        _form, custom_error_type="feature", custom_error_message=f"a feature needs one of: {', '.join(FORMS)}"
    ),
]


def spell_out(name: str, line: Any) -> Iterator[tuple[str, Any]]:
    """One line for each combination of the options given as lists: `spend` becomes `spend_sum_30d` and so on."""
    form = _form(line)
    if not isinstance(line, dict) or form not in ("<agg>", "<derive>"):
        yield name, line
        return
    options = LISTED_OPTIONS if form == "<agg>" else ("derive",)
    choices = {option: line[option] for option in options if isinstance(line.get(option), list) and line[option]}
    line = dict(line)
    if form == "<agg>" and isinstance(line.get("ranges"), list) and len(line["ranges"]) > 1:
        choices["range"] = list(pairwise(line.pop("ranges")))
    for picked in product(*choices.values()):
        yield "_".join([name, *map(_suffix, picked)]), line | dict(zip(choices, picked, strict=True))


def _suffix(value: Any) -> str:
    return "_to_".join(map(str, value)) if isinstance(value, tuple) else str(value).replace(".", "_")


def with_inputs(features: Mapping[str, Feature], names: Iterable[str]) -> dict[str, Feature]:
    """The features of these names, and all that they read."""
    wanted: set[str] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) in features and name not in wanted:
            wanted.add(name)
            waiting += inputs_of(features[name])
    return {name: feature for name, feature in features.items() if name in wanted}


def inputs_of(feature: Feature) -> list[str]:
    """The other features of the row that this one reads."""
    if isinstance(feature, Formula):
        return list(feature.expr.names)
    if isinstance(feature, Derived):
        return feature.of or ["as_of"]
    return feature.of if isinstance(feature, Encoded) else []
