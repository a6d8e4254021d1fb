"""The `training` and `models` sections."""

from typing import Any, Literal

from pydantic import Field, model_validator

from hitherto.spec.base import Section
from hitherto.spec.duration import Length


class Training(Section):
    history: Length | None = None
    """Train on rows at most this long before the cutoff. Default: all."""
    refit: Literal["never"] | Length | None = None
    """How often to fit. Default: at each cutoff. `never` keeps the models of `score_from`."""


class ModelSpec(Section):
    model: str
    """A built-in model, or the import path of a scikit-learn estimator."""
    name: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value
