"""What a kind supplies to `fit_models`. A batch, and a model's prediction for it, have whatever form the kind likes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import METRICS, main_metric
from hitherto.catalog.models import BASELINES
from hitherto.learn.blend import mix
from hitherto.learn.schedule import Schedule
from hitherto.spec.features import Encoded, Feature
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.learn.fitted import ModelSet

Parameters = dict[str, Any]


class Learner(Protocol):
    """One fitted model. Like `Outputs` and `Explainer`, it can be pickled and holds no source data."""

    def predict(self, batch: Any) -> Any: ...


class Outputs(Protocol):
    """Turns predictions into the kind's columns: classes, bands or curves."""

    @property
    def types(self) -> dict[str, str]:
        """Each column's dtype."""

    def columns(self, batch: Any, predictions: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """For each model, `best` among them, its columns."""


class Explainer(Protocol):
    importance: dict[str, float]
    """Each input's share of what moves `best`, the largest first."""

    def reasons(self, problem: Any, models: "ModelSet", features: pd.DataFrame) -> pd.Series: ...


@dataclass(frozen=True)
class Trial:
    """One setting of one model, tried on the inner splits if there are any."""

    parameters: Parameters
    held_out: Any = None
    """Its prediction for the assessed rows."""
    loss: float = np.nan
    learned: Any = None
    """Whatever else the final fit takes over from it, such as a calibration."""


class TrainingSet(ABC):
    """One cutoff's training rows, and their inner splits."""

    trained_on: pd.DataFrame
    """The id columns and `label_known_at` of the rows that the sample was drawn from."""
    sampled_rows: int
    inner_splits: list[tuple[pd.Series, pd.Series]]
    """For each split, the `as_of` of its training rows and of its assessed rows. Empty where history is too short."""
    metric: str

    @abstractmethod
    def trial(self, line: ModelSpec, given: Parameters) -> Trial:
        """Tries a model with these of its `tune` values, and with the best of its own settings."""

    @abstractmethod
    def score(self, held_out: Any) -> float:
        """The metric on the assessed rows."""

    def loss(self, held_out: Any) -> float:
        value = self.score(held_out)
        return np.inf if np.isnan(value) else -value if METRICS[self.metric].higher_is_better else value

    @abstractmethod
    def fit(self, line: ModelSpec, trial: Trial) -> Learner:
        """The model as it was tried, fitted on all the training rows."""

    @abstractmethod
    def rule_trials(self, line: ModelSpec) -> Iterator[Trial]:
        """A trial of the line's own rule, or of each candidate for the best one, the likeliest first."""

    @abstractmethod
    def fit_rule(self, trial: Trial) -> Learner: ...

    def grown(self, trials: list[tuple[ModelSpec, Trial]]) -> "TrainingSet | None":
        """A larger sample of the same rows, if these trials show that it would pay."""
        return None

    @abstractmethod
    def outputs(self, held_out: dict[str, Any]) -> Outputs: ...

    def may_blend(self, line: ModelSpec, trial: Trial) -> bool:
        """Whether the inner splits are a fair test of this model for a part in `best`."""
        return True

    def complete(self, models: "ModelSet", trials: dict[str, Trial]) -> None:  # noqa: B027
        """Adds to the outputs whatever takes the blend, or the models as they were tried."""

    @abstractmethod
    def explainer(self, models: "ModelSet") -> Explainer: ...

    @abstractmethod
    def details(self, trials: dict[str, Trial], blend: dict[str, float]) -> dict[str, Any]:
        """What the kind records of a fit beside what all do. `selected` has the columns that each selection kept."""


@dataclass
class Problem(ABC):
    schedule: Schedule
    target: str
    features: Mapping[str, Feature]
    descriptions: Mapping[str, str]
    searches: dict[pd.Timestamp, dict[str, Parameters]] = field(default_factory=dict)
    """What tuning found at earlier cutoffs. Searching again gives the same answer, so this only saves time."""

    rule_features: Mapping[str, Feature] = field(default_factory=dict)
    """Columns of the examples and batches that only rules read."""

    constant_models: ClassVar[tuple[str, ...]] = BASELINES
    """These rank nobody, so they are in `best` only where there is no other model."""

    def __post_init__(self) -> None:
        self.spec, self.calendar = self.schedule.spec, self.schedule.calendar
        self.metric = main_metric(self.spec, self.target)
        self.encoded = {name: line for name, line in self.features.items() if isinstance(line, Encoded)}

    @abstractmethod
    def training_set(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> TrainingSet:
        """From feature rows before the cutoff, and their labels as known at it. Raises `CannotTrain`."""

    @abstractmethod
    def ids(self, features: pd.DataFrame, models: int) -> pd.DataFrame:
        """The columns that name each prediction for these rows, in the order of the batches."""

    @abstractmethod
    def batches(self, features: pd.DataFrame, outputs: Any) -> Iterator[Any]:
        """The rows as the learners read them, a bounded number at a time."""

    def mix(self, predictions: Mapping[str, Any], weights: Mapping[str, float]) -> Any:
        return mix(predictions, weights)
