"""One series' own view: its history and forecast, and how its earlier forecasts did."""

import pandas as pd

from hitherto.kinds.forecast.kind import Forecast
from hitherto.report import charts, words
from hitherto.report.blocks import Chart, Formats
from hitherto.report.entities import Entities, EntityBlock, EntityRows, EntityTable
from hitherto.results import Results

MAX_PERIODS = 1000
LEAST_HISTORY = 36
HISTORY_IN_HORIZONS = 4
BAND: Formats = {
    "prediction": ("Forecast", words.number),
    "lower": ("80% from", words.number),
    "upper": ("80% to", words.number),
}


def series_view(kind: Forecast, results: Results, entities: Entities) -> list[EntityBlock]:
    ahead = latest_forecasts(results, entities)
    caption = "Each period's value has an 80% chance of lying in its range."
    if entities.depth < kind.labels_a_row:
        caption += f" These are the first {entities.depth:,} periods: predictions.csv has the rest."
    blocks: list[EntityBlock] = [
        Chart("History and forecast", "", history_and_forecast(kind, results, entities, ahead)),
        ahead.table("The forecast", caption, {"time": ("Period", words.moment)} | BAND),
    ]
    scored = entities.numbered(results.scored[results.scored["model"].isin(["best", "baseline"])]).dropna(
        subset="prediction"
    )
    return [*blocks, _accuracy(entities, scored), *_earlier(kind, entities, scored)] if len(scored) else blocks


def latest_forecasts(results: Results, entities: Entities) -> EntityRows:
    rows = entities.numbered(results.latest_in_row_order)
    is_latest = rows["as_of"] == rows.groupby("entity_number")["as_of"].transform("max")
    return entities.first(rows[is_latest], "distance", MAX_PERIODS)


def history_and_forecast(kind: Forecast, results: Results, entities: Entities, ahead: EntityRows) -> charts.Trace:
    periods = min(_history_shown(kind), entities.depth)
    rows = ahead.frame.drop_duplicates("entity_number")[results.id_columns].reset_index(drop=True)
    past = entities.last(entities.numbered(kind.past(rows, periods)), "time", periods)
    has_begun = past.frame["value"].notna().groupby(past.frame["entity_number"]).cummax()
    traces = [
        past.where(has_begun).line("history", "time", "value", charts.INK, width=1.2),
        ahead.line("forecast", "time", "prediction", dots=kind.labels_a_row < 15),
        ahead.band("80% band", "time", "lower", "upper"),
    ]
    return charts.figure(traces, charts.time_axis(), charts.axis(), 260)


def _history_shown(kind: Forecast) -> int:
    return min(max(HISTORY_IN_HORIZONS * kind.question.distances[1], LEAST_HISTORY), MAX_PERIODS)


def _earlier(kind: Forecast, entities: Entities, scored: pd.DataFrame) -> list[EntityBlock]:
    best = scored[scored["model"] == "best"].sort_values("as_of", kind="stable")
    earlier = entities.last(best.drop_duplicates(["entity_number", "time"], keep="last"), "time", _history_shown(kind))
    traces = [
        earlier.line("actual", "time", "label", charts.INK, dots=True, width=1.2),
        earlier.line("forecast", "time", "prediction", dots=True),
        earlier.band("80% band", "time", "lower", "upper"),
    ]
    caption = "For each period, the last forecast that was made of it."
    figure = charts.figure(traces, charts.time_axis(), charts.axis(), 260)
    times: Formats = {"time": ("Period", words.moment), "as_of": ("Made on", words.moment)}
    formats = times | BAND | {"label": ("Actual", words.number)}
    return [
        Chart("Earlier forecasts against what happened", caption, figure),
        earlier.table("The earlier forecasts", "", formats, first_figure=2),
    ]


def _accuracy(entities: Entities, scored: pd.DataFrame) -> EntityTable:
    errors = scored["prediction"] - scored["label"]
    inside = scored["label"].between(scored["lower"], scored["upper"])
    parts = scored.assign(bias=errors, miss=errors.abs(), size=scored["label"].abs(), inside=inside)
    groups = parts.groupby(["entity_number", "model"], observed=True)
    means = groups[["bias", "miss", "size", "inside"]].mean().assign(count=groups.size()).reset_index()
    formats: Formats = {
        "model": ("Model", str),
        "miss": ("Mean miss", words.number),
        "share": ("As a share of the actual", words.percent),
        "bias": ("Forecast less actual", words.number),
        "inside": ("Inside the 80% band", words.percent),
        "count": ("Forecasts", "{:,}".format),
    }
    lines = EntityRows(means.assign(share=means["miss"] / means["size"]), len(entities.ids))
    return lines.table("Its own accuracy", "Over all its forecasts that could be scored, at every distance.", formats)
