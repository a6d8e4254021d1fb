"""Fits a cutoff's forecast models: first on the earlier training rows, to weigh them on the later, then on all."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.errors import CannotTrain, InputError
from hitherto.kinds.forecast.ahead import calendar_parts
from hitherto.kinds.forecast.batch import Batch, Setup
from hitherto.kinds.forecast.fitted import FittedForecast, Model, doubts_of, forecasts_of
from hitherto.kinds.forecast.grid import calendar_seasons
from hitherto.kinds.forecast.intervals import Margins, quantile_columns
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.local import Local, Naive, fitted_width
from hitherto.kinds.forecast.metrics import error, naive_errors
from hitherto.kinds.forecast.pooled import Pooled, examples_of, recipe_of, treated_metric
from hitherto.kinds.forecast.sample import MAX_TARGETS, Labelled, draw_sample
from hitherto.kinds.forecast.series import names_of, spelled
from hitherto.kinds.forecast.treatments import choose_treatment
from hitherto.learn.blend import Loss, blend_weights, mix
from hitherto.learn.details import split_details, training_details
from hitherto.learn.learner import Matrices
from hitherto.learn.repeatable import repeatable
from hitherto.learn.training_rows import MIN_ROWS
from hitherto.learn.tuning import Folds
from hitherto.spec.forecast import BASELINES, LOCAL_MODELS, forecast_models
from hitherto.time.calendar import DAY, Instants
from hitherto.time.splits import Split, inner_splits

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

MAX_SERIES_TESTED = 300
MAX_SERIES_ASSESSED = 1000
MAX_TARGETS_STUDIED = 1000
NEARLY_BEST = 1.1


def fit_forecast(kind: "Forecast", features: pd.DataFrame, cutoff: pd.Timestamp) -> FittedForecast:
    with repeatable():
        sample = draw_sample(kind, features, cutoff)
        rows = sample.rows
        everyone = rows[kind.spec.entity].drop_duplicates().assign(as_of=cutoff)
        setup, choices, notes = _set_up(kind, everyone, rows)
        training = sample.labelled(kind, setup)
        as_of = kind.calendar.instants(rows["as_of"])[training.batch.row]
        if not (splits := inner_split(as_of, training.known_at)):
            raise CannotTrain(
                f"only {len(as_of):,} labels had closed, too few to train on the earlier and test on the later"
            )

        parameters = _tune(kind, setup, training, splits)
        earlier, later = splits[0]
        start = kind.calendar.stamp(as_of[later].min())
        assessed, series = _of_some_series(kind, training.take(later))
        # These models only rank the kinds of model and size their errors, which half the rows do well enough.
        inner = training.take(earlier[:: 1 + (len(earlier) > MAX_TARGETS // 2)])
        trial = _fit_models(kind, setup, inner, series.assign(as_of=start), parameters)
        held_out = forecasts_of(kind, setup, trial, assessed.batch)
        metric, loss = _loss(kind, assessed, series.assign(as_of=cutoff))
        weights = _weights(held_out, loss)
        doubts = doubts_of(assessed.batch, held_out)
        held_out["best"] = mix(held_out, weights)
        margins = {name: _margins(kind, assessed, values, doubts, len(series)) for name, values in held_out.items()}
        models = _fit_models(kind, setup, training, kind.rows_at([cutoff]), parameters)

    trained_on = rows[kind.id_columns].iloc[training.batch.row].reset_index(drop=True)
    known_at = kind.calendar.stamps(training.known_at)
    trained_on = trained_on.assign(distance=training.batch.distance, label_known_at=known_at)
    pooled = [model for model in models.values() if isinstance(model, Pooled)]
    details = {
        "metric": metric,
        "treatments": choices,
        "seasons": list(setup.treatment.seasons),
        "notes": notes,
        "training": training_details(trained_on, len(trained_on)),
        "inner_splits": [split_details(inner.batch.inputs["as_of"], assessed.batch.inputs["as_of"])],
        "inner_scores": {name: loss(values) for name, values in held_out.items()},
        "blend": weights,
        "parameters": parameters,
        "selected": {name: kept for model in pooled for name, kept in model.preprocessor.selected_.items()},
    }
    fitted = FittedForecast(setup, models, weights, margins, trained_on, details)
    details["importance"] = _importance(kind, fitted, assessed.batch)
    return fitted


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


def _of_some_series(kind: "Forecast", labelled: Labelled) -> tuple[Labelled, pd.DataFrame]:
    """The targets of few enough series that fitting their local models twice costs little, and those series."""
    ids = labelled.batch.rows[kind.spec.entity].iloc[labelled.batch.row]
    codes, distinct = ids.groupby(kind.spec.entity, sort=False).ngroup().to_numpy(), ids.drop_duplicates()
    stride = -(-len(distinct) // MAX_SERIES_ASSESSED)
    return labelled.take(np.flatnonzero(codes % stride == 0)), distinct.iloc[::stride]


def _tune(kind: "Forecast", setup: Setup, training: Labelled, splits: list[Split]) -> dict[str, dict[str, Any]]:
    lines = [line for line in forecast_models(kind.spec) if line.tune]
    if not lines:
        return {}
    examples = examples_of(kind, setup, training.batch, training.labels, training.known_at)
    folds = Folds(kind, examples, treated_metric(kind), splits)
    return {line.title: folds.search(recipe_of(kind, line, len(examples))).parameters for line in lines if folds}


def _fit_models(
    kind: "Forecast", setup: Setup, training: Labelled, series: pd.DataFrame, parameters: dict[str, dict[str, Any]]
) -> dict[str, Model]:
    batch, models = training.batch, dict[str, Model]()
    matrices = Matrices(kind, examples_of(kind, setup, batch, training.labels, training.known_at))
    for line in forecast_models(kind.spec):
        if line.model in BASELINES:
            models[line.title] = Naive(seasonal=line.model != "naive")
        elif line.model in LOCAL_MODELS:
            models[line.title] = Local.fit(kind, setup, line, series)
        else:
            recipe, tuned = recipe_of(kind, line, len(batch)), parameters.get(line.title, {})
            models[line.title] = Pooled.fit(kind, setup, recipe, tuned, matrices, batch.distance)
    return models


def _loss(kind: "Forecast", assessed: Labelled, series: pd.DataFrame) -> tuple[str, Loss]:
    """The spec's metric on the assessed targets, or MAE where that is undefined."""
    entity, batch, labels = kind.spec.entity, assessed.batch, assessed.labels
    scales = naive_errors(kind.windows(series, fitted_width(kind.scale_season)), kind.scale_season)
    scales = scales[names_of(series, entity).get_indexer(names_of(batch.rows, entity))[batch.row]]
    metric = kind.question.metric or "mase"
    metric = "mae" if np.isnan(error(metric, labels, labels, scales)) else metric
    return metric, lambda forecasts: error(metric, labels, forecasts, scales)


def _margins(kind: "Forecast", assessed: Labelled, forecasts: Values, doubts: Values, series: int) -> Margins:
    batch, columns = assessed.batch, quantile_columns(kind.question.quantiles)
    errors = batch.treated.apply(assessed.labels) - batch.treated.apply(forecasts)
    points = batch.inputs["as_of"].nunique()
    return Margins.of(errors, doubts, batch.distance, series, points, kind.distances[-1], columns)


def _importance(kind: "Forecast", fitted: FittedForecast, batch: Batch) -> dict[str, float]:
    """Each theme's share of what moves `best`, on the targets of the latest points."""
    with repeatable():
        latest = batch.take(np.arange(len(batch))[-MAX_TARGETS_STUDIED:])
        sizes = fitted.pushes(kind, latest).abs().mean().sort_values(ascending=False, kind="stable")
    return (sizes[sizes > 0] / sizes.sum()).to_dict()


def _weights(held_out: dict[str, Values], loss: Loss) -> dict[str, float]:
    """Half by past error, and half alike among the models that were nearly the best.

    All series share one stretch of time, so which of several close models wins on it is partly luck.
    """
    fitted = blend_weights(held_out, loss)
    losses = {name: loss(values) for name, values in held_out.items()}
    close = [name for name in losses if losses[name] <= NEARLY_BEST * min(losses.values())]
    weights = {name: (fitted.get(name, 0) + (name in close) / len(close)) / 2 for name in held_out}
    return {name: weight for name, weight in weights.items() if weight}
