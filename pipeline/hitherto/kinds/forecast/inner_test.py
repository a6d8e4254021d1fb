"""The test of a cutoff's models on its latest training rows, which weighs them and sizes their bands."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.kinds.forecast.global_models import TreatedTargets
from hitherto.kinds.forecast.intervals import Margins, quantile_columns
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.kinds.forecast.metrics import Scales, error
from hitherto.kinds.forecast.outputs import error_features
from hitherto.kinds.forecast.sample import DrawnRows, LabelledTargets
from hitherto.kinds.forecast.series import names_of
from hitherto.kinds.forecast.setup import fit_yearly
from hitherto.kinds.forecast.treatments import fitted_width
from hitherto.learn.examples import MIN_ROWS

if TYPE_CHECKING:
    from hitherto.kinds.forecast.problem import ForecastProblem

MAX_SERIES_ASSESSED = 1000
# The models here are only ranked and their errors sized, which fewer rows do well enough.
MAX_TARGETS_TRAINED_ON = 25_000
TARGETS_WITHOUT_PLANS = (300, 3000)
MIN_TARGETS_APART = 100
MAX_TARGETS_FOR_TOTALS = 400_000
MAX_POINTS_FOR_TOTALS = 16


class InnerTest:
    """`earlier` and `later` are positions among the sample's labelled `targets`."""

    def __init__(
        self,
        problem: "ForecastProblem",
        sample: DrawnRows,
        targets: LabelledTargets,
        earlier: Integers,
        later: Integers,
        cutoff: pd.Timestamp,
        most_rows: int | None,
    ) -> None:
        self.kind = kind = problem.kind
        self.start = sample.rows["as_of"].iloc[sample.row[later]].min()
        codes = sample.rows.groupby(kind.spec.entity, sort=False, observed=True).ngroup().to_numpy()[sample.row[later]]
        codes = pd.factorize(codes)[0]
        later = later[codes % -(-(codes.max() + 1) // MAX_SERIES_ASSESSED) == 0]
        if most_rows:
            later = later[_of_some_rows(sample.row[later], most_rows * len(later) // len(np.unique(sample.row[later])))]
        earlier = earlier[_of_some_rows(sample.row[earlier], MAX_TARGETS_TRAINED_ON)]
        self.sample, self.setup = sample.only(later), targets.batch.setup
        self.series = self.sample.rows[kind.spec.entity].drop_duplicates().assign(as_of=self.start)

        # The cutoff's own profiles have seen the assessed labels.
        if self.setup.yearly:
            self.setup = replace(self.setup, yearly=fit_yearly(kind, kind.rows_at([self.start])))
        if self.setup.adjusts:
            training, assessed = (rows.labelled(kind, self.setup) for rows in (sample.only(earlier), self.sample))
        else:
            targets = replace(targets, batch=replace(targets.batch, setup=self.setup))
            training, assessed = targets.take(earlier), targets.take(later)
        self.training, self.assessed = TreatedTargets(problem, training.open()), assessed.open()
        self.as_of = self.training.batch.inputs["as_of"], self.assessed.batch.inputs["as_of"]

        batch, entity = self.assessed.batch, kind.spec.entity
        histories = kind.windows(self.series.assign(as_of=cutoff), fitted_width(kind.scale_season))
        series = names_of(self.series, entity).get_indexer(names_of(batch.rows, entity))[batch.row]
        self.scales = Scales.of(histories, kind.scale_season)[series]
        labels = self.assessed.labels
        self.metric = problem.metric if np.isfinite(error(problem.metric, labels, labels, self.scales)) else "mae"

    def score(self, forecasts: Values) -> float:
        return error(self.metric, self.assessed.labels, forecasts, self.scales)

    def loss(self, forecasts: Values) -> float:
        """The metric. Where none was asked for, slow sellers count by RMSSE, under which zero is a poor forecast."""
        slow = self.assessed.batch.wants_mean
        if self.kind.question.metric or self.metric != "mase" or not slow.any():
            return self.score(forecasts)
        parts = [(name, own) for name, own in (("mase", ~slow), ("rmsse", slow)) if own.any()]
        labels = self.assessed.labels
        return np.nansum(
            [own.mean() * error(name, labels[own], forecasts[own], self.scales[own]) for name, own in parts]
        )

    def margins_by_pace(self, forecasts: dict[str, Values]) -> tuple[dict[str, Margins], dict[str, Margins]]:
        """For the usual series, and for slow sellers where there are enough of both to tell their errors apart."""
        slow = self.assessed.batch.slow
        if min(slow.sum(), (~slow).sum()) < MIN_TARGETS_APART:
            return self.margins(self.assessed, forecasts), {}
        usual, apart = (
            self.margins(self.assessed.take(own), {name: values[own] for name, values in forecasts.items()})
            for own in (np.flatnonzero(~slow), np.flatnonzero(slow))
        )
        return usual, apart

    def margins(self, targets: LabelledTargets, forecasts: dict[str, Values]) -> dict[str, Margins]:
        batch, columns = targets.batch, quantile_columns(self.kind.question.quantiles)
        signs, labels = error_features(batch, forecasts), batch.treated.apply(targets.labels)
        centred = bool(np.mean(batch.wants_mean | batch.slow) < 0.5)
        sizes = len(self.series), batch.inputs["as_of"].nunique(), self.kind.distances[-1]
        return {
            name: Margins.of(labels - batch.treated.apply(values), signs, batch.distance, *sizes, columns, centred)
            for name, values in forecasts.items()
        }

    def without_plans(self) -> LabelledTargets | None:
        """Some assessed targets as they would be if their plans had run out, where they have any that could."""
        if not self.kind.plans:
            return None
        some = self.sample.only(
            _of_some_rows(self.sample.row, int(np.clip(len(self.sample.row) // 4, *TARGETS_WITHOUT_PLANS)))
        )
        targets = some.labelled(self.kind, self.setup, forget=True).open()
        unplanned = np.flatnonzero(targets.batch.unplanned)
        return targets.take(unplanned) if len(unplanned) >= MIN_ROWS else None

    def whole_points(self, features: pd.DataFrame) -> list[pd.DataFrame]:
        """All the rows of some evenly spaced points of the test."""
        points = pd.DatetimeIndex(self.as_of[1].unique()).sort_values()
        each = max(int((features["as_of"] == points[0]).sum()) * len(self.kind.distances), 1)
        count = int(np.clip(MAX_TARGETS_FOR_TOTALS // each, 2, MAX_POINTS_FOR_TOTALS))
        return [features[features["as_of"] == point] for point in points[:: -(-len(points) // count)]]


def _of_some_rows(row: Integers, most: int) -> Integers:
    """The positions of the targets of evenly spaced rows, about `most` of them."""
    share = min(most / len(row), 1)
    number = np.unique(row, return_inverse=True)[1]
    return np.flatnonzero(np.floor((number + 1) * share) > np.floor(number * share))
