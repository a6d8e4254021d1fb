"""A forecast as `learn` sees it: a regression of treated targets, beside models of each series by itself."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.models import MODELS, model_specs, variant_of
from hitherto.kinds.forecast.batch import Batch, Forecaster
from hitherto.kinds.forecast.global_models import GlobalModel, TreatedTargets
from hitherto.kinds.forecast.inner_test import InnerTest
from hitherto.kinds.forecast.intervals import quantile_columns
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.local import SeasonalNaive, Smoothed
from hitherto.kinds.forecast.outputs import Bands, ThemeExplainer
from hitherto.kinds.forecast.rule import FromFeatures, OwnPast, candidates
from hitherto.kinds.forecast.sample import draw_sample
from hitherto.kinds.forecast.setup import Setup
from hitherto.kinds.forecast.totals import Reconciler
from hitherto.kinds.forecast.yearly import is_a_year, periods_a_year
from hitherto.kinds.problem import KindProblem
from hitherto.learn.examples import MIN_ROWS
from hitherto.learn.fitted import ModelSet
from hitherto.learn.problem import Parameters, TrainingSet, Trial
from hitherto.learn.rules import Rule
from hitherto.spec.training import ModelSpec
from hitherto.time.calendar import DAY, Instants
from hitherto.time.splits import Split, inner_splits

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

TESTED_SHARE = 0.25
YEARS_BEFORE_A_TEST = 1.1
STRENGTH_OF_A_SEASON = 0.2
TOO_SHORT = (
    "Only {:,} labels had closed, too few to learn from some and test on the rest. So the global models give the "
    "forecast of `ets`, and the bands are those of a random walk with each series' own changes."
)


class ForecastProblem(KindProblem):
    kind: "Forecast"
    constant_models = ()

    def training_set(self, features: pd.DataFrame, cutoff: pd.Timestamp) -> "ForecastTraining":
        return ForecastTraining(self, features, cutoff)

    def ids(self, features: pd.DataFrame, models: int) -> pd.DataFrame:
        self.kind.check_size(len(features), "predictions", each=models)
        return self.kind.targets(features)

    def batches(self, features: pd.DataFrame, outputs: Bands) -> Iterator[Batch]:
        if outputs.reconciler:
            return (Batch.whole(self.kind, outputs.setup, rows) for _, rows in features.groupby("as_of", sort=False))
        return Batch.each(self.kind, outputs.setup, features, self.kind.distances)


class ForecastTraining(TrainingSet):
    """With too few labels for an inner split, nothing is learned, and the global models give the forecast of `ets`."""

    def __init__(self, problem: ForecastProblem, features: pd.DataFrame, cutoff: pd.Timestamp) -> None:
        self.problem, self.kind, self.cutoff, self.features = problem, problem.kind, cutoff, features
        kind, sample = self.kind, draw_sample(self.kind, features, cutoff)
        as_of, known_at = kind.calendar.instants(sample.rows["as_of"])[sample.row], sample.known_at.flat[sample.closed]
        self.series = kind.rows_at([cutoff])
        self.setup = Setup.of(kind, self.series, np.ptp(as_of) / DAY if len(as_of) else 0)
        ids = sample.rows[kind.id_columns].iloc[sample.row].reset_index(drop=True)
        distance = sample.distances.flat[sample.closed]
        self.trained_on = ids.assign(distance=distance, label_known_at=kind.calendar.stamps(known_at))
        self.sampled_rows, self.metric, self.inner_splits = len(ids), problem.metric, []
        self.own_models = {
            line.title: self._fit(line, {}, self.setup, None, self.series)
            for line in model_specs(kind.spec)
            if variant_of(line.model, kind.spec.predict.kind)
        }
        """Those that learn from no labels, as fitted at the cutoff."""
        self.whole: TreatedTargets | None = None
        self.test: InnerTest | None = None
        for earlier, later in inner_split(as_of, known_at, self._share(as_of)) or inner_split(as_of, known_at):
            targets = sample.labelled(kind, self.setup)
            most_rows = min(filter(None, (each.most_rows_tested(kind) for each in self.own_models.values())), default=0)
            self.whole = TreatedTargets(problem, targets.open())
            self.test = InnerTest(problem, sample, targets, earlier, later, cutoff, most_rows)
            self.inner_splits, self.metric = [self.test.as_of], self.test.metric

    def _share(self, as_of: Instants) -> float:
        """Of the labels to test on. Where yearly effects are taken out, the test should have had a year to see them."""
        if not self.setup.adjusts or not self.setup.yearly or not len(as_of):
            return TESTED_SHARE
        period = self.setup.yearly.first + int(YEARS_BEFORE_A_TEST * periods_a_year(self.kind.grid.step))
        late_enough = as_of >= self.kind.grid.start(np.array([period]))[0]
        return float(np.clip(late_enough.mean(), TESTED_SHARE / 10, TESTED_SHARE))

    def trial(self, line: ModelSpec, given: Parameters) -> Trial:
        if not self.test:
            return Trial(given)
        model = self._fit(line, given, self.test.setup, self.test.training, self.test.series)
        held_out = model.predict(self.test.assessed.batch)
        return Trial(given, held_out, self.loss(held_out), model)

    def score(self, held_out: Values) -> float:
        assert self.test
        return self.test.score(held_out)

    def loss(self, held_out: Values) -> float:
        assert self.test
        return self.test.loss(held_out)

    def fit(self, line: ModelSpec, trial: Trial) -> Forecaster:
        if line.title in self.own_models and not trial.parameters:
            return self.own_models[line.title]
        return self._fit(line, trial.parameters, self.setup, self.whole, self.series)

    def rule_trials(self, line: ModelSpec) -> Iterator[Trial]:
        if not self.test:
            words = str(line.of or "the value a season before, or else the latest")
            yield Trial({"rule": words}, learned=FromFeatures(Rule(line.of)) if line.of else SeasonalNaive())
            return
        batch = self.test.assessed.batch
        for words, rule in candidates(self.kind, line, batch, self.test.training.values).items():
            held_out = rule.predict(batch)
            yield Trial({"rule": words}, held_out, self.loss(held_out), rule)

    def fit_rule(self, trial: Trial) -> Forecaster:
        return trial.learned

    def may_blend(self, line: ModelSpec, trial: Trial) -> bool:
        """A rule that is blind to a yearly season may win the test of a quiet quarter, and then halve Christmas."""
        setup, rule = self.setup, trial.learned
        if not (setup.adjusts and setup.yearly and setup.yearly.strength > STRENGTH_OF_A_SEASON):
            return True
        if isinstance(rule, OwnPast) and rule.how == "repeat":
            return is_a_year(rule.periods, self.kind.grid.step)
        return bool(line.of) or line.model not in MODELS or not MODELS[line.model].is_rule

    def outputs(self, held_out: dict[str, Values]) -> Bands:
        margins = self.test.margins_by_pace(held_out) if self.test else ({}, {})
        self.bands = Bands(self.setup, quantile_columns(self.kind.question.quantiles), *margins)
        if self.kind.question.totals:
            self.bands.reconciler = Reconciler.of(self.kind, self.setup, self.series)
        return self.bands

    def complete(self, models: ModelSet, trials: dict[str, Trial]) -> None:
        if not self.test:
            return
        bands, tried = self.bands, {name: trial.learned for name, trial in trials.items()}

        def forecasts(batch: Batch) -> dict[str, Values]:
            made = {name: model.predict(batch) for name, model in tried.items()}
            return made | {"best": self.problem.mix(made, models.blend)}

        if unplanned := self.test.without_plans():
            bands.without_plans = self.test.margins(unplanned, forecasts(unplanned.batch))
        if bands.reconciler:
            kind, test = self.kind, self.test
            reconciler, points, labels = Reconciler.of(kind, test.setup, kind.rows_at([test.start])), [], []
            for rows in test.whole_points(self.features):
                batch = Batch.whole(kind, test.setup, rows)
                points.append(bands.point(reconciler, batch, forecasts(batch)))
                labels.append(kind.labels_by_distance(rows[kind.id_columns], self.cutoff)[0])
            bands.reconciler = bands.reconciler.calibrated(points, labels, reconciler)

    def explainer(self, models: ModelSet) -> ThemeExplainer:
        return ThemeExplainer(models, self.test.assessed.batch if self.test else None)

    def details(self, trials: dict[str, Trial], blend: dict[str, float]) -> dict[str, Any]:
        setup, notes = self.setup, [] if self.test else [TOO_SHORT.format(self.sampled_rows)]
        notes += filter(None, (model.caveat() for model in self.own_models.values()))
        seasons = sorted({*setup.treatment.seasons, setup.naive_season} - {1})
        selected = self.whole.encoded.selected if self.whole else {}
        details = {"treatments": setup.choices, "seasons": seasons, "notes": notes, "selected": selected}
        return details | ({"totals": self.bands.reconciler.details} if self.bands.reconciler else {})

    def _fit(
        self, line: ModelSpec, given: Parameters, setup: Setup, targets: TreatedTargets | None, series: pd.DataFrame
    ) -> Forecaster:
        """`series` has each series once, at the instant of the fit."""
        line = line.model_copy(update={"params": line.params | given})
        if variant := variant_of(line.model, self.kind.spec.predict.kind):
            return variant.build.fit(self.kind, setup, line, series)
        return GlobalModel.fit(self.kind, line, targets) if targets else Smoothed()


def inner_split(as_of: Instants, known_at: Instants, share: float = TESTED_SHARE) -> list[Split]:
    """The one split that weighs the models and sizes their errors, or none where either side is too small."""
    return [split for split in inner_splits(as_of, known_at, share=share) if min(map(len, split)) >= MIN_ROWS]
