"""The sections that say how a project runs, and change no prediction."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from hitherto.spec.base import OneOrMany, Section, SpecError

TenantName = Annotated[str, BeforeValidator(lambda name: str(name) if isinstance(name, int) else name)]


class Schedule(Section):
    daily: bool = False
    """Also score every day, with the latest model."""
    hour: int = Field(6, ge=0, le=23)
    """The hour at which schedules run, in the project's time zone."""


class Delivery(Section):
    """A SQL table that gets each prediction once, as it was first issued."""

    url: str
    """A SQLAlchemy URL. `${VAR}` is read from the environment."""
    table: str = Field(min_length=1)
    """The table, or `schema.table`. It is created if it is absent."""
    actions_table: str | None = Field(None, min_length=1)
    """The table for the list of actions, where the spec has `act`. Default: `table`, with `_actions` after it."""

    @model_validator(mode="after")
    def _two_tables(self) -> Self:
        if self.actions_table == self.table:
            raise SpecError(("actions_table",), "is the table of the predictions. Name another.")
        return self


class Tenants(Section):
    """One spec for many customers. Each has its own models and outputs, and nothing is learned across them."""

    column: str | None = None
    """The source column that names each row's tenant."""
    names: OneOrMany[TenantName] = Field(default_factory=list)
    """With `column`: the tenants to run. Default: all that the data holds."""
    sources: dict[TenantName, str | dict[str, str]] = Field(default_factory=dict)
    """For each tenant, one source for all its tables, or a source for each table."""
    shared: OneOrMany[str] = Field(default_factory=list)
    """The tables that every tenant may read whole, such as public holidays."""

    @model_validator(mode="after")
    def _split_one_way(self) -> Self:
        if bool(self.column) == bool(self.sources):
            raise ValueError("give either `column` or `sources`.")
        if self.names and self.sources:
            raise SpecError(("names",), "`sources` already names the tenants. Remove this setting.")
        return self


class Operations(Section):
    """Top-level settings. `Spec` inherits them."""

    schedule: Schedule = Field(default_factory=Schedule)
    """When Dagster's schedules run."""
    deliver: Delivery | None = None
    """A SQL table that gets each prediction once, as it was first issued."""
    webhook: str | None = None
    """A URL that gets a JSON message when a check or a run fails. `${VAR}` is read from the environment."""
    tenants: Tenants | None = None
    """Runs the one spec for many customers, each with its own models and outputs."""
