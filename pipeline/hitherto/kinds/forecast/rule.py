"""Rules for forecasts: a value that a person could read off the series, or a feature as it is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.batch import Batch, Forecaster
from hitherto.kinds.forecast.kernels import Values, mean_of, median_of
from hitherto.kinds.forecast.outliers import outliers
from hitherto.learn.rules import Rule
from hitherto.spec.training import ModelSpec
from hitherto.time.grid import calendar_seasons

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

RECENT_PERIODS = 4
WHOLE_PERIODS = 500
PERIODS_TO_JUDGE_OUTLIERS = 56


@dataclass(frozen=True)
class OwnPast(Forecaster):
    """Reads the series' latest `periods`. Where they give nothing, it repeats the latest value."""

    how: Literal["mean", "median", "repeat"]
    periods: int

    def forecast(self, batch: Batch) -> Values:
        kind = batch.kind

        def forecast(rows: pd.DataFrame) -> Values:
            windows = kind.windows(rows, max(self.periods, PERIODS_TO_JUDGE_OUTLIERS))
            windows = np.where(outliers(windows), np.nan, windows)[:, -self.periods :]
            values = windows if self.how == "repeat" else (mean_of if self.how == "mean" else median_of)(windows)
            return values[:, np.arange(kind.furthest) % values.shape[1]]

        found = batch.by_row(forecast, self.periods + kind.furthest)
        return np.where(np.isnan(found), batch.latest, found)


@dataclass(frozen=True)
class Constant(Forecaster):
    value: float

    def forecast(self, batch: Batch) -> Values:
        return np.full(len(batch), self.value)


@dataclass(frozen=True)
class FromFeatures(Forecaster):
    """The same at every distance. A row with no score gets the seasonal naive forecast."""

    rule: Rule

    def forecast(self, batch: Batch) -> Values:
        scores = self.rule.score(batch.rows, batch.kind.calendar).to_numpy()[batch.row]
        return np.where(np.isnan(scores), batch.seasonal, scores)


def candidates(kind: "Forecast", line: ModelSpec, batch: Batch, labels: Values) -> dict[str, Forecaster]:
    """Each rule by its words. `batch` is any of this cutoff's, and `labels` are training targets."""
    if line.of:
        return {str(line.of): FromFeatures(Rule(line.of))}
    seasons = kind.question.seasons or calendar_seasons(kind.grid.step)
    seasons = [season for season in seasons if season <= (kind.reach or season)]
    whole = min(WHOLE_PERIODS, kind.reach or WHOLE_PERIODS)
    recent = min(seasons, default=RECENT_PERIODS)
    numbers = batch.rows[kind.input_columns(batch.rows)].select_dtypes("number")
    return {
        "the latest value": OwnPast("repeat", 1),
        **{f"the value a season of {season} periods before": OwnPast("repeat", season) for season in seasons},
        f"the mean of the last {recent} periods": OwnPast("mean", recent),
        "the mean of the series": OwnPast("mean", whole),
        "the median of the series": OwnPast("median", whole),
        "the mean of all series": Constant(float(labels.mean())),
        "the median of all series": Constant(float(np.median(labels))),
    } | {kind.descriptions.get(name, name): FromFeatures(Rule(name)) for name in numbers}
