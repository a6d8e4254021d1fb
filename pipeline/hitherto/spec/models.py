"""The `params` that the built-in models take. One that is unset is the model's to choose."""

from typing import Annotated, Literal

from pydantic import Field

from hitherto.spec.base import Section
from hitherto.spec.duration import Length

Order = Annotated[list[Annotated[int, Field(ge=0, le=5)]], Field(min_length=3, max_length=3)]


class NoParams(Section):
    """For a model that has no settings."""


class LinearParams(Section):
    penalty: float | None = Field(None, ge=0, allow_inf_nan=False)
    l1_ratio: float | None = Field(None, ge=0, le=1)
    clip: float | None = Field(None, gt=0)
    """Inputs are held within this many standard scores."""
    passes: int | None = Field(None, ge=0)
    """Passes of stochastic gradient descent over the rows."""


class BoostedParams(Section):
    learning_rate: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_iter: int | None = Field(None, ge=1, le=100_000)
    max_leaf_nodes: int | None = Field(None, ge=2)
    max_depth: int | None = Field(None, ge=1)
    min_samples_leaf: int | None = Field(None, ge=1)
    l2_regularization: float | None = Field(None, ge=0, allow_inf_nan=False)
    max_features: Annotated[float, Field(gt=0, le=1)] | Literal["sqrt"] | None = None
    max_columns: int | None = Field(None, ge=1)
    bags: int | None = Field(None, ge=1, le=100)


class ArimaParams(Section):
    order: Order | None = None
    seasonal_order: Order | None = None


class PretrainedParams(Section):
    name: str = "amazon/chronos-2"
    """A Chronos-2 model on Hugging Face, which is downloaded once, or a folder that holds one."""
    context: int = Field(1024, ge=16, le=8192)
    """The most periods of history that it reads."""


class WeibullParams(Section):
    penalty: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The strength of the ridge penalty. Default: what the inner split favours."""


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
