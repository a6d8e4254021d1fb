"""The `predict` section of a time-to-event problem, and the `params` of its models."""

from typing import Literal

from pydantic import Field

from hitherto.spec.base import Section
from hitherto.spec.duration import Length
from hitherto.spec.question import ForwardQuestion


class TimeToEventQuestion(ForwardQuestion):
    kind: Literal["time_to_event"]

    def in_words(self, entity: list[str]) -> str:
        return f"Predicts, {self._each(entity)}, the days until the next {self._outcome}."


class BaselineParams(Section):
    """The Kaplan-Meier curve has no settings."""


class WeibullParams(Section):
    penalty: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The strength of the ridge penalty. Default: what the inner split favours."""


class HazardParams(Section):
    learning_rate: float = Field(0.1, gt=0, le=1)
    max_iter: int = Field(240, ge=1, le=100_000)
    """The most trees. The inner split may favour fewer."""
    max_leaf_nodes: int = Field(6, ge=2)
    min_samples_leaf: int = Field(200, ge=1)
    l2_regularization: float = Field(30, ge=0, allow_inf_nan=False)
    max_features: float = Field(0.2, gt=0, le=1)


class NetworkParams(Section):
    cell: Literal["gru", "lstm"] = "gru"
    units: int = Field(32, ge=1, le=1024)
    step: Length | None = None
    """The time that one step of the sequence covers. Default: the hour, day, week or month that suits the horizon."""
    steps: int = Field(32, ge=1, le=1000)
    """How many steps the sequence looks back."""
    likelihood: Literal["discrete", "continuous"] | None = None
    """Default: discrete where the event has a date, and continuous where it has a timestamp."""
    epochs: int = Field(40, ge=1, le=10_000)
    """The most epochs. The inner split stops sooner."""
    learning_rate: float = Field(0.002, gt=0, le=1)
    seed: int = Field(0, ge=0, lt=2**30)
