"""The whole YAML file."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from hitherto.spec.act import Act
from hitherto.spec.base import NamesEvents, OneOrMany, Section, TimeZone
from hitherto.spec.duration import Duration, Length
from hitherto.spec.features import Feature
from hitherto.spec.operations import Operations
from hitherto.spec.predict import AnyQuestion, Population
from hitherto.spec.quality import Quality
from hitherto.spec.question import LabelWindow
from hitherto.spec.tables import TableSpec
from hitherto.spec.training import ModelSpec, Training


def _month(value: Any) -> str:
    match = re.fullmatch(r"(\d{4}-(?:0[1-9]|1[0-2]))(-01)?", str(value))
    if not match:
        raise ValueError(f'"{value}" is not a month. Write it like 2024-01.')
    return match[1]


Month = Annotated[str, BeforeValidator(_month)]


class Cutoffs(Section):
    start: Month | None = None
    """The first cutoff, like `2024-01`. Default: the first month with both entities and outcomes."""
    end: Month | None = None
    """The last cutoff. Default: the latest that the data allows."""
    every: Length = Duration(1, "mo")
    """The time between cutoffs, in whole months. `3mo` makes a partition of every third month."""
    score_from: Month | None = None
    """The first cutoff with a model. Default: the first with enough closed labels."""
    points: Length | None = None
    """Makes rows at finer steps inside a cutoff's span, like `1w`. Default: the cutoff, or a forecast's periods."""

    @field_validator("every")
    @classmethod
    def _whole_months(cls, every: Duration) -> Duration:
        if not every.months:
            raise ValueError(f"cutoffs are whole months apart. For finer rows, write points: {every}.")
        return every


class AutoFeatures(Section):
    budget: int = Field(200, ge=1)
    """The most columns to keep."""


class Spec(Operations, Quality):
    name: str = Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]*$")
    """The project's name, in letters, digits, `_` and `-`. It names the output folder and the Dagster assets."""
    description: str | None = None
    """The question in words: the title of the report."""
    timezone: TimeZone = "UTC"
    """The zone of the cutoffs, and of times that have none, such as `Europe/Berlin`."""
    entity: OneOrMany[str] = Field(min_length=1)
    """The id column of whatever gets a prediction. A table that has it, or a part of a list, is linked by it."""
    complete_until: Literal["now"] | date | datetime | None = None
    """The data is complete up to, not including, this time. Default: inferred from where the outcomes end."""
    tables: dict[str, TableSpec]
    """The data: each table by its name."""
    population: Population | None = None
    """Who gets a row. Default: every entity that has a visible row in a timed table."""
    predict: AnyQuestion = Field(discriminator="kind")
    """The question. Its `kind` decides which settings it has."""
    cutoffs: Cutoffs = Field(default_factory=Cutoffs)
    """When models are fitted and predictions made."""
    training: Training = Field(default_factory=Training)
    """Which rows the models learn from, and how often."""
    features: dict[str, Feature] = Field(default_factory=dict)
    """What the models see: each feature by its name. The key that a line has picks its form."""
    auto_features: bool | AutoFeatures | None = None
    """Derive features from the declared tables. Default: true where `features` is absent."""
    models: list[ModelSpec] | None = None
    """The models to fit. `best` is always added. Default: baseline, rule, linear, boosted and a kind's own."""
    act: Act | None = None
    """Turns the chances of a yes or no into a list of whom to act on."""
    folder: Path = Field(default_factory=Path.cwd, exclude=True)
    """Where relative paths start: the YAML file's folder."""

    @property
    def source_tables(self) -> dict[str, TableSpec]:
        """The tables that are read from a source: all but the roll-ups."""
        return {name: table for name, table in self.tables.items() if not table.rollup}

    def origin(self, table: str) -> str:
        """The table itself, or for a roll-up the one that its rows were first read into."""
        rollup = self.tables[table].rollup
        return self.origin(rollup.of) if rollup else table

    def as_given(self) -> dict[str, Any]:
        """The settings that differ from the defaults, under their names in the YAML file."""
        return self.model_dump(by_alias=True, exclude_defaults=True)

    @property
    def automatic(self) -> AutoFeatures | None:
        wanted = not self.features if self.auto_features is None else self.auto_features
        return AutoFeatures() if wanted is True else wanted or None

    @property
    def exits(self) -> NamesEvents | None:
        """The events that end a spell in the population."""
        population = self.population
        if not population or not population.until:
            return None
        is_own = population.until in self.tables[population.of].columns
        is_elsewhere = not is_own and population.until.partition(".")[0] in self.tables
        return NamesEvents(of=population.until if is_elsewhere else f"{population.of}.{population.until}")

    @property
    def given(self) -> list[str]:
        return self.predict.given_columns

    @property
    def row_table(self) -> str | None:
        """The table whose events make the rows, where rows are made from events."""
        at = self.predict.row_events
        return at and at.partition(".")[0]

    @property
    def label_window(self) -> LabelWindow | None:
        return self.predict.label_window(self.tables)
