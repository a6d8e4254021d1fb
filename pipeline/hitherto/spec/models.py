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
    """The strength of the penalty on the weights, or 0 for none. Default: what the inner splits favour."""
    l1_ratio: float | None = Field(None, ge=0, le=1)
    """The share of the penalty that is on absolute weights, and so sets weak ones to zero."""
    clip: float | None = Field(None, gt=0)
    """Inputs are held within this many standard scores."""
    passes: int | None = Field(None, ge=0)
    """Passes of stochastic gradient descent over the rows."""


class BoostedParams(Section):
    learning_rate: float | None = Field(None, gt=0, allow_inf_nan=False)
    """What each tree's contribution is multiplied by."""
    max_iter: int | None = Field(None, ge=1, le=100_000)
    """The number of rounds of boosting."""
    max_leaf_nodes: int | None = Field(None, ge=2)
    """The most leaves in a tree."""
    max_depth: int | None = Field(None, ge=1)
    """The most splits from a tree's root to a leaf."""
    min_samples_leaf: int | None = Field(None, ge=1)
    """The fewest training rows in a leaf."""
    l2_regularization: float | None = Field(None, ge=0, allow_inf_nan=False)
    """The ridge penalty on the leaves' values."""
    max_features: Annotated[float, Field(gt=0, le=1)] | Literal["sqrt"] | None = None
    """The share of the columns that each tree samples, or the square root of their number."""
    max_columns: int | None = Field(None, ge=1)
    """The most columns to use: those that a short pilot run gained most from."""
    bags: int | None = Field(None, ge=1, le=100)
    """How many boosters are fitted and averaged."""


class ArimaParams(Section):
    order: Order | None = None
    """`[p, d, q]`: the autoregressive terms, the differences and the moving-average terms."""
    seasonal_order: Order | None = None
    """`[P, D, Q]`: the same, at the lag of a season."""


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
    """The type of the recurrent layer."""
    units: int = Field(32, ge=1, le=1024)
    """The size of the recurrent layer."""
    step: Length | None = None
    """The time that one step of the sequence covers. Default: the hour, day, week or month that suits the horizon."""
    steps: int = Field(32, ge=1, le=1000)
    """How many steps the sequence looks back."""
    likelihood: Literal["discrete", "continuous"] | None = None
    """The form of the censored Weibull likelihood. Default: discrete for a date, and continuous for a timestamp."""
    epochs: int = Field(40, ge=1, le=10_000)
    """The most epochs. The inner split stops sooner."""
    learning_rate: float = Field(0.002, gt=0, le=1)
    """The optimiser's step size."""
    seed: int = Field(0, ge=0, lt=2**30)
    """The seed of the random numbers in training."""
