"""The `training` and `models` sections."""

from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from hitherto.spec.base import Section
from hitherto.spec.duration import Duration, Length
from hitherto.spec.expression import Expression


class Seasonal(Section):
    years: int = Field(3, ge=1, le=100)
    """How many earlier years give their rows of the same season, even from beyond `history`."""
    margin: Duration = Duration(1, "mo")
    """How far the season reaches on each side of the cutoff's span."""
    weight: float = Field(2, gt=0, allow_inf_nan=False)
    """How many times a row of the season counts."""


class Tuning(Section):
    search: Literal["grid", "random"] = "grid"
    """Try every combination of a model's `tune` values, or `trials` of them."""
    trials: int = Field(10, ge=1, le=1000)
    """How many combinations a `random` search tries. They are always the same ones."""
    every: Literal["never"] | Length | None = None
    """How often to search again. `never` keeps what was found at `score_from`. Default: at each fit."""


class Training(Section):
    history: Length | None = None
    """Train on rows at most this long before the cutoff. Default: all."""
    every: Length | None = None
    """Train on points at least this far apart. At the horizon's length, their labels do not overlap."""
    half_life: Length | None = None
    """The age at which a row counts half. Default: all ages count alike."""
    seasonal: Seasonal | None = None
    """Adds the same season of earlier years, and weights it up. `true` takes the defaults."""
    refit: Literal["never"] | Length | None = None
    """How often to fit. `never` keeps the models of `score_from`. Default: at each cutoff."""
    holdout: str | None = Field(None, pattern=r"^\d{4}-(0[1-9]|1[0-2])$")
    """The first month of a final holdout, like 2024-07. Nothing is fitted, tuned or chosen on it."""
    tuning: Tuning = Field(default_factory=Tuning)
    """How the models' `tune` values are searched."""
    top_k: float = Field(0.1, gt=0, allow_inf_nan=False)
    """How many of a point's rows, or of a cutoff's events, can be acted on: a share if below 1, or else a count."""
    max_rows: int | None = Field(None, ge=100)
    """Larger training sets are sampled down to this, the commonest class first. Default: suited to the label."""

    @field_validator("seasonal", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value

    @field_validator("refit", mode="before")
    @classmethod
    def _never_or_length(cls, value: Any) -> Any:
        return value if value in ("never", None) else Duration.parse(value)


class ModelSpec(Section):
    model: str
    """A built-in model, or the import path of a scikit-learn estimator."""
    name: str | None = None
    """Its name in the results. Default: the last part of `model`."""
    of: Expression | None = None
    """For `rule`: your own rule or today's score, as an expression over features. Default: the best single feature."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The estimator's parameters."""
    tune: dict[str, list[Any]] = Field(default_factory=dict)
    """Values to try for each parameter, on inner temporal splits."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        value = value if isinstance(value, dict | ModelSpec) else {"model": value}
        # YAML reads a bare `null` as no value.
        return value | {"model": "null"} if isinstance(value, dict) and value.get("model", "") is None else value

    @property
    def title(self) -> str:
        return self.name or self.model.replace(":", ".").rpartition(".")[2]
