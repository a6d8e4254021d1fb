"""A rule for time to event: a Weibull regression on one score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitherto.encoders.columns import spread_evenly
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import Floats, kaplan_meier
from hitherto.kinds.time_to_event.estimators import Inputs, Sample, WeibullRegression
from hitherto.kinds.time_to_event.exits import ExitModels
from hitherto.kinds.time_to_event.outputs import SurvivalPrediction
from hitherto.kinds.time_to_event.samples import CensoredRows, SurvivalRows
from hitherto.learn.rules import FittedRule, Rule, credit_inputs, shortlist
from hitherto.spec.models import WeibullParams
from hitherto.spec.training import ModelSpec

SHORTLIST = 4
FITTED_ROWS = 10_000
PENALTY = 0.001


@dataclass(frozen=True)
class SurvivalRule:
    """The score gives a relative risk, whose log is the regression's one input. Other ways out read no feature."""

    risk: FittedRule
    regression: WeibullRegression
    exits: ExitModels | None

    @classmethod
    def fit(cls, rule: Rule, training: CensoredRows, exits: ExitModels | None) -> "SurvivalRule":
        kind, features = training.rows.kind, training.rows.features
        regression = WeibullRegression(WeibullParams(penalty=PENALTY), kind.horizon.days, kind.resolution)
        fitted = cls(FittedRule.fit(rule, kind.calendar, features, *_relative_risks(training)), regression, exits)
        rows = spread_evenly(len(features), FITTED_ROWS)
        regression.fit(
            Sample(fitted._inputs(features.iloc[rows]), training.durations.take(rows), training.weights[rows])
        )
        return fitted

    def predict(self, rows: SurvivalRows) -> SurvivalPrediction:
        inputs = self._inputs(rows.features)
        alpha, beta = self.regression.parameters(inputs)
        own = SurvivalPrediction(SurvivalCurves.weibull(self.regression.knots, alpha, beta), alpha, beta)
        return own.among(self.exits, self.regression, rows, inputs.matrix)

    def margin(self, rows: SurvivalRows, output: int) -> Floats:
        return self.regression.attributions(self._inputs(rows.features))[:, 0]

    def attributions(self, rows: SurvivalRows, output: int) -> Floats:
        return credit_inputs(self.risk.rule, self.margin(rows, output), rows.columns)

    def _inputs(self, features: pd.DataFrame) -> Inputs:
        return Inputs(np.log(self.risk.predict(features) + 1e-3))


def candidates(training: CensoredRows, line: ModelSpec) -> list[Rule]:
    if line.of:
        return [Rule(line.of, "rising")]
    return shortlist(training.rows.features, *_relative_risks(training), training.rows.columns, SHORTLIST)


def _relative_risks(training: CensoredRows) -> tuple[Floats, Floats]:
    """Targets and weights whose mean, in any group, is its events within the horizon over those expected of it."""
    within = training.durations.censored_at(training.rows.kind.horizon.days)
    survival = kaplan_meier(within, within.midpoints, training.weights)
    expected = -np.log(np.maximum(survival, 1e-3)) + 1 / len(within)
    return (within.observed / expected)[:, None], training.weights * expected
