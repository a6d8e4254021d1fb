"""Chronos-2 as a forecast model: a pretrained network that reads each series' history and plans, and learns nothing."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.catalog.extras import require
from hitherto.errors import InputError
from hitherto.kinds.forecast.batch import Batch, Forecaster, wants_mean
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.local import covariates
from hitherto.kinds.forecast.past import Past
from hitherto.kinds.forecast.series import names_of
from hitherto.kinds.forecast.setup import Setup
from hitherto.spec.models import PretrainedParams
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

DECILES = [level / 10 for level in range(1, 10)]
# The network reads this many periods at a time, and its cost goes by their number.
PATCH = 16
PATCHES_TESTED = 12_000
FEWEST_ROWS_TESTED = 100
SERIES_AT_ONCE = 64


@dataclass(frozen=True)
class Pretrained(Forecaster):
    name: str
    width: int
    """The periods that it reads. They are as many for every row, so that no row's forecast depends on another's."""

    @classmethod
    def fit(cls, kind: "Forecast", setup: Setup, line: ModelSpec, rows: pd.DataFrame) -> "Pretrained":
        params = PretrainedParams(**line.params)
        folder = kind.spec.folder / params.name
        ages = params.context - np.isfinite(kind.windows(rows, params.context)).nonzero()[1]
        width = min((ages.max(initial=0) // PATCH + 2) * PATCH, params.context)
        return cls(str(folder) if folder.is_dir() else params.name, int(width))

    def most_rows_tested(self, kind: "Forecast") -> int:
        patches = (1 + len(kind.plans)) * (self.width + kind.furthest) / PATCH
        return max(int(PATCHES_TESTED / patches), FEWEST_ROWS_TESTED)

    def caveat(self) -> str:
        return (
            f"The weights of {self.name} may have been trained on the years of this backtest, and if these series are "
            "public, on the series themselves. Its scores, and those of `best`, may then be better than new data's."
        )

    def forecast(self, batch: Batch) -> Values:
        """Forecasts are remembered for the run, since the bands and the reasons ask for the same ones again."""
        kind = batch.kind
        made: dict[Any, Values] = kind.history.once((self, batch.forget), dict)

        def forecast(rows: pd.DataFrame) -> Values:
            keys = list(zip(names_of(rows, kind.spec.entity), rows["as_of"], strict=True))
            if new := [at for at, key in enumerate(keys) if key not in made]:
                made.update(zip([keys[at] for at in new], self._run(batch, rows.iloc[new]), strict=True))
            return np.array([made[key] for key in keys])

        return batch.by_row(forecast, self.width * (1 + len(kind.plans)))

    def _run(self, batch: Batch, rows: pd.DataFrame) -> Values:
        kind, width = batch.kind, self.width
        past = Past.of(kind, batch.setup, rows, width, adjust=False)
        plans = covariates(kind, rows, np.isfinite(past.values), kind.furthest, batch.forget)
        inputs = [
            {
                "target": values,
                "past_covariates": {str(at): plan[:width] for at, plan in enumerate(own.T)},
                "future_covariates": {str(at): plan[width:] for at, plan in enumerate(own.T)},
            }
            for values, own in zip(past.values, plans, strict=True)
        ]
        found, _ = _pipeline(self.name).predict_quantiles(inputs, kind.furthest, DECILES, batch_size=SERIES_AT_ONCE)
        deciles = np.array([each[0].numpy() for each in found], float)
        return np.where(wants_mean(kind, past.zeros), deciles.mean(axis=2), deciles[:, :, DECILES.index(0.5)])


@lru_cache(maxsize=1)
def _pipeline(name: str) -> Any:
    chronos = require("chronos")
    require("torch").set_num_threads(1)  # As for every model: sums split over threads round differently.
    try:
        return chronos.Chronos2Pipeline.from_pretrained(name, device_map="cpu")
    except (OSError, ValueError, AssertionError) as error:
        raise InputError(
            f'models: cannot load the pretrained model "{name}" ({type(error).__name__}). Name a Chronos-2 model on '
            "Hugging Face, such as amazon/chronos-2, or a folder that holds one."
        ) from error
