"""Competing exits: an entity that leaves in another way can no longer have the event.

Each model learns the event's hazard among those who are still there, and each other way out gets a hazard too. Together
they give the chance of each ending, which is its cumulative incidence.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitherto.catalog.models import variant_of
from hitherto.kinds.time_to_event.curves import SurvivalCurves, knots_for
from hitherto.kinds.time_to_event.durations import Durations, Floats, aalen_johansen
from hitherto.kinds.time_to_event.estimators import Estimator, Inputs, KaplanMeier, Sample
from hitherto.kinds.time_to_event.samples import CensoredRows, SurvivalRows

MAX_HAZARD = 1e6
MAX_WAYS = 4
RARE_WAYS = "other"
# The first model that a way out has enough exits for.
MODELS = {"boosted": 200, "linear": 10, "baseline": 1}

Incidences = tuple[SurvivalCurves, dict[str, SurvivalCurves]]
"""The event's curves, and those of each other way out."""


@dataclass(frozen=True)
class ExitModels:
    hazards: dict[str, Estimator]
    overall: Floats
    """The Aalen-Johansen estimate at the knots, with no features: a line for the event, and one for each way out."""

    @classmethod
    def fit(cls, training: CensoredRows, apart: bool = True, featureless: bool = False) -> "ExitModels | None":
        """None where nobody left in another way. Unless `apart`, all the ways are one, which is quicker."""
        durations, horizon = training.durations, training.rows.kind.horizon.days
        ways = training.exits
        if ways is None or not (left := ways.notna().to_numpy()).any():
            return None
        common = ways.value_counts().sort_index().nlargest(MAX_WAYS if apart else 0).index
        codes, names = pd.factorize(ways.where(ways.isin(common) | ~left, RARE_WAYS), sort=True)

        hazards, half = {}, durations.resolution / 2
        for code, name in enumerate(names):
            own = codes == code
            days = np.maximum(durations.midpoints - own * half, 0)
            model = "baseline" if featureless else next(model for model, least in MODELS.items() if own.sum() >= least)
            variant = variant_of(model, training.rows.kind.spec.predict.kind)
            assert variant
            hazards[name] = variant.build(variant.params(), horizon, durations.resolution)
            hazards[name].fit(
                Sample(Inputs(training.matrix), Durations(days, own, durations.resolution), training.weights)
            )

        endings = np.where(durations.observed, 0, np.where(left, codes + 1, -1))
        knots = knots_for(horizon, durations.resolution)
        return cls(hazards, aalen_johansen(durations.midpoints, endings, training.weights, knots))

    def exit_hazards(self, rows: SurvivalRows, matrix: Floats) -> dict[str, SurvivalCurves]:
        hazards = self.hazards.items()
        return rows.once(id(self), lambda: {name: model.predict(Inputs(matrix)) for name, model in hazards})

    def incidences(self, estimator: Estimator, event: SurvivalCurves, rows: SurvivalRows, matrix: Floats) -> Incidences:
        """`event` is the estimator's own answer."""
        if isinstance(estimator, KaplanMeier):
            chances = [np.tile(line, (len(event), 1)) for line in self.overall]
        else:
            chances = _chances([event, *self.exit_hazards(rows, matrix).values()])
        first, *others = (_curves(event.knots, each) for each in chances)
        return first, dict(zip(self.hazards, others, strict=True))

    def attributions(self, of_event: Floats, event: SurvivalCurves, rows: SurvivalRows, matrix: Floats) -> Floats:
        """What moves the log of the event's chance: its own hazard, less the others', as if all were steady."""
        horizon = rows.kind.horizon.days
        own, *others = (each.hazard(horizon) for each in (event, *self.exit_hazards(rows, matrix).values()))
        total = np.clip(own + sum(others), 1e-6, 700)
        slope = 1 / np.expm1(total) - 1 / total
        found = of_event * (1 + slope * np.minimum(own, total))[:, None]
        for model, hazard in zip(self.hazards.values(), others, strict=True):
            if (of_exit := model.attributions(Inputs(matrix))) is not None:
                found += of_exit * (slope * np.minimum(hazard, total))[:, None]
        return found


def _chances(causes: list[SurvivalCurves]) -> list[Floats]:
    """From cause-specific hazards. Those who go between two knots are shared out by the hazards there."""
    steps = np.diff(np.minimum([each.cumulative_hazard for each in causes], MAX_HAZARD), prepend=0)
    total = np.maximum(steps.sum(axis=0), np.finfo(float).tiny)
    going = np.exp(total - total.cumsum(axis=1)) * -np.expm1(-total)
    return [(going * (step / total)).cumsum(axis=1) for step in steps]


def _curves(knots: Floats, incidence: Floats) -> SurvivalCurves:
    hazard = -np.log1p(-np.minimum(incidence, 1 - 1e-12))
    return SurvivalCurves.from_steps(knots, np.diff(hazard, axis=1, prepend=0))
