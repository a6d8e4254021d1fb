"""A forecast as `learn` sees it: a regression of treated targets, beside models of each series by itself."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import variant_of
from hitherto.errors import CannotTrain, InputError
from hitherto.kinds.forecast.ahead import calendar_parts
from hitherto.kinds.forecast.batch import Batch, Forecaster, Setup
from hitherto.kinds.forecast.global_models import GlobalModel, TreatedTargets
from hitherto.kinds.forecast.intervals import Margins, quantile_columns
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.local import fitted_width
from hitherto.kinds.forecast.metrics import error, naive_errors
from hitherto.kinds.forecast.outputs import Bands, ThemeExplainer, error_features
from hitherto.kinds.forecast.rule import candidates
from hitherto.kinds.forecast.sample import MAX_TARGETS, LabelledTargets, draw_sample
from hitherto.kinds.forecast.series import names_of, spelled
from hitherto.kinds.forecast.treatments import choose_treatment
from hitherto.kinds.problem import KindProblem
from hitherto.learn.examples import MIN_ROWS
from hitherto.learn.fitted import ModelSet
from hitherto.learn.problem import Parameters, TrainingSet, Trial
from hitherto.spec.training import ModelSpec
from hitherto.time.calendar import DAY, Instants
from hitherto.time.grid import calendar_seasons
from hitherto.time.splits import Split, inner_splits

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

MAX_SERIES_TESTED = 300
MAX_SERIES_ASSESSED = 1000


class ForecastProblem(KindProblem):
    kind: "Forecast"
    constant_models = ()

    def training_set(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> "ForecastTraining":
        return ForecastTraining(self, features, cutoff)

    def ids(self, features: pd.DataFrame, models: int) -> pd.DataFrame:
        self.kind.check_size(len(features), "predictions", each=models)
        return self.kind.targets(features)

    def batches(self, features: pd.DataFrame, outputs: Bands) -> Iterator[Batch]:
        return Batch.each(self.kind, outputs.setup, features, self.kind.distances)


class ForecastTraining(TrainingSet):
    def __init__(self, problem: ForecastProblem, features: pd.DataFrame, cutoff: pd.Timestamp) -> None:
        self.kind = kind = problem.kind
        sample = draw_sample(kind, features, cutoff)
        everyone = sample.rows[kind.spec.entity].drop_duplicates().assign(as_of=cutoff)
        self.setup, self.treatments, self.notes = _set_up(kind, everyone, sample.rows)
        targets = sample.labelled(kind, self.setup)
        as_of = kind.calendar.instants(sample.rows["as_of"])[targets.batch.row]
        if not (splits := inner_split(as_of, targets.known_at)):
            raise CannotTrain(
                f"only {len(as_of):,} labels had closed, too few to train on the earlier and test on the later"
            )

        earlier, later = splits[0]
        self.assessed, self.series = _of_some_series(kind, targets.take(later))
        # These models only rank the kinds of model and size their errors, which half the rows do well enough.
        inner = targets.take(earlier[:: 1 + (len(earlier) > MAX_TARGETS // 2)])
        self.inner = TreatedTargets(problem, inner), self.series.assign(as_of=kind.calendar.stamp(as_of[later].min()))
        self.whole = TreatedTargets(problem, targets), kind.rows_at([cutoff])
        self.earlier_labels = inner.labels
        self.inner_splits = [(inner.batch.inputs["as_of"], self.assessed.batch.inputs["as_of"])]

        self.scales = self._scales(cutoff)
        is_defined = np.isfinite(error(problem.metric, self.assessed.labels, self.assessed.labels, self.scales))
        self.metric = problem.metric if is_defined else "mae"
        ids = sample.rows[kind.id_columns].iloc[targets.batch.row].reset_index(drop=True)
        known_at = kind.calendar.stamps(targets.known_at)
        self.trained_on = ids.assign(distance=targets.batch.distance, label_known_at=known_at)
        self.sampled_rows = len(ids)

    def trial(self, line: ModelSpec, given: Parameters) -> Trial:
        held_out = self._fit(line, given, *self.inner).predict(self.assessed.batch)
        return Trial(given, held_out, self.loss(held_out))

    def score(self, held_out: Values) -> float:
        return error(self.metric, self.assessed.labels, held_out, self.scales)

    def fit(self, line: ModelSpec, trial: Trial) -> Forecaster:
        return self._fit(line, trial.parameters, *self.whole)

    def rule_trials(self, line: ModelSpec) -> Iterator[Trial]:
        for words, rule in candidates(self.kind, line, self.assessed.batch, self.earlier_labels).items():
            held_out = rule.predict(self.assessed.batch)
            yield Trial({"rule": words}, held_out, self.loss(held_out), rule)

    def fit_rule(self, trial: Trial) -> Forecaster:
        return trial.learned

    def outputs(self, held_out: dict[str, Values]) -> Bands:
        batch, columns = self.assessed.batch, quantile_columns(self.kind.question.quantiles)
        signs, labels = error_features(batch, held_out), batch.treated.apply(self.assessed.labels)
        sizes = len(self.series), batch.inputs["as_of"].nunique(), self.kind.distances[-1]
        margins = {
            name: Margins.of(labels - batch.treated.apply(forecasts), signs, batch.distance, *sizes, columns)
            for name, forecasts in held_out.items()
        }
        return Bands(self.setup, margins)

    def explainer(self, models: ModelSet) -> ThemeExplainer:
        return ThemeExplainer(models, self.assessed.batch)

    def details(self, trials: dict[str, Trial], blend: dict[str, float]) -> dict[str, Any]:
        seasons, selected = list(self.setup.treatment.seasons), self.whole[0].encoded.selected
        return {"treatments": self.treatments, "seasons": seasons, "notes": self.notes, "selected": selected}

    def _fit(self, line: ModelSpec, given: Parameters, targets: TreatedTargets, series: pd.DataFrame) -> Forecaster:
        """`series` has each series once, at the instant of the fit."""
        line = line.model_copy(update={"params": line.params | given})
        if variant := variant_of(line.model, self.kind.spec.predict.kind):
            return variant.build.fit(self.kind, self.setup, line, series)
        return GlobalModel.fit(self.kind, line, targets)

    def _scales(self, cutoff: pd.Timestamp) -> Values:
        """MASE's scale for each assessed target."""
        kind, entity, batch = self.kind, self.kind.spec.entity, self.assessed.batch
        histories = kind.windows(self.series.assign(as_of=cutoff), fitted_width(kind.scale_season))
        series_of_row = names_of(self.series, entity).get_indexer(names_of(batch.rows, entity))
        return naive_errors(histories, kind.scale_season)[series_of_row[batch.row]]


def inner_split(as_of: Instants, known_at: Instants) -> list[Split]:
    """The one split that weighs the models and sizes their errors, or none where either side is too small."""
    return [split for split in inner_splits(as_of, known_at) if min(map(len, split)) >= MIN_ROWS]


def _set_up(kind: "Forecast", series: pd.DataFrame, rows: pd.DataFrame) -> tuple[Setup, list[dict], list[str]]:
    """The setup, each treatment with its reason, and notes on series that are too short for their season."""
    question = kind.question
    candidates = [season for season in calendar_seasons(kind.grid.step) if season <= (kind.reach or season)]
    histories = kind.windows(series, fitted_width(max(question.seasons or candidates, default=1)))
    counts, names = np.isfinite(histories).sum(axis=1), names_of(series, kind.spec.entity)
    if not counts.any():
        raise CannotTrain("no series has a recent value")
    negative = (histories < 0).any(axis=1)
    if question.treatments.log and negative.any():
        at = int(np.argmax(negative))
        raise InputError(
            f"predict.treatments.log: series {spelled(names[at])} has the value {np.nanmin(histories[at]):g}, "
            "which has no log. Remove the setting, and the log is taken only of series that allow it."
        )
    histories = histories[counts > 0]
    tested = histories[:: -(-len(histories) // MAX_SERIES_TESTED)]
    treatment, choices = choose_treatment(tested, candidates, question.seasons, question.treatments)
    days_seen = np.ptp(kind.calendar.instants(rows["as_of"])) / DAY
    typical = float(np.median(np.nanmedian(histories, axis=1)))
    setup = Setup(treatment, calendar_parts(kind.grid.step, days_seen), -np.inf if negative.any() else 0.0, typical)

    short = [spelled(name) for name in names[counts < 2 * treatment.season]]
    listed = ", ".join(short[:5]) + (f" and {len(short) - 5:,} more" if len(short) > 5 else "")
    note = (
        f"Series {listed} had under two seasons of {treatment.season} periods. Global models fill in what is missing, "
        "and ETS, Theta and ARIMA give the seasonal naive forecast."
    )
    return setup, choices, [note] if short and treatment.seasons else []


def _of_some_series(kind: "Forecast", labelled: LabelledTargets) -> tuple[LabelledTargets, pd.DataFrame]:
    """The targets of few enough series that fitting their local models twice costs little, and those series."""
    ids = labelled.batch.rows[kind.spec.entity].iloc[labelled.batch.row]
    codes, distinct = ids.groupby(kind.spec.entity, sort=False).ngroup().to_numpy(), ids.drop_duplicates()
    stride = -(-len(distinct) // MAX_SERIES_ASSESSED)
    return labelled.take(np.flatnonzero(codes % stride == 0)), distinct.iloc[::stride]
