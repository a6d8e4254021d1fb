"""A global model's inputs from the series' own history, lined up with each target date."""

from typing import Any

import numpy as np

from hitherto.kinds.forecast.kernels import Integers, Values, mean_of
from hitherto.kinds.forecast.treatments import Treated, seasons_back

SHORT_SEASONS = 6
LONG_SEASONS = 3
MIN_PERIODS = 56
# Inputs of one theme say much the same, and a model may set them against each other, so only their sum is a reason.
LEVEL, TREND, SEASON, VOLATILITY = "the recent level", "the trend", "the seasonal pattern", "how much the series swings"

Themed = dict[str, dict[str, Any]]
"""For each theme, its inputs by their descriptions."""


def window_width(seasons: tuple[int, ...]) -> int:
    """The periods of history that the inputs need."""
    short, long = (seasons[0], seasons[-1]) if seasons else (1, 1)
    return max(SHORT_SEASONS * short, LONG_SEASONS * long + short, MIN_PERIODS)


def lag_inputs(windows: Values, steps: Integers, treated: Treated, seasons: tuple[int, ...]) -> Themed:
    """Each input has a line a row and one column, or one for each of `steps`.

    All are in units of the series' scale, so that one model serves large and small series. Most are rival forecasts,
    less the anchor, or say how well such forecasts did lately.
    """
    season = seasons[0] if seasons else 1
    unit = "season" if seasons else "period"
    history = treated.stabilised(windows) / treated.scale
    anchor = treated.anchor / treated.scale
    rows = np.arange(len(history))[:, None]
    count = history.shape[1] // season
    cycles = history[:, -count * season :].reshape(len(history), count, season)[:, ::-1]
    levels = cycles.mean(axis=2)
    place = seasons_back(steps, season)
    earlier = cycles[rows, :, place]
    changes = history[:, season:] - history[:, :-season]

    pattern = {f"the value {back + 1} {unit}s before": earlier[:, :, back] - anchor for back in (1, 2, 3)}
    pattern[f"the mean of the same period in {count} {unit}s"] = earlier.mean(axis=2) - anchor
    pattern[f"the median of the same period in 5 {unit}s"] = np.median(earlier[:, :, :5], axis=2) - anchor
    recent = {"the latest value": history[:, -1:] - anchor}
    spans = sorted({1, 2, 3, max(season // 2, 1), season})
    trend = {f"the growth of {_last(span)}": _recent(changes, span) for span in spans}
    trend[f"the growth a {unit} before"] = _recent(changes[:, :-season], season)
    trend["the long-run growth"] = _recent(changes, changes.shape[1])
    if not seasons:
        return {LEVEL: pattern | recent, TREND: trend}

    shapes = earlier - levels[:, None, :]
    recent["the mean of the latest season"] = level = levels[:, :1] - anchor
    pattern["the value a season before"] = earlier[:, :, 0] - anchor
    for back in (1, 2):
        pattern[f"the seasonal pattern {back + 1} seasons before"] = shapes[:, :, back] + level
    for span in sorted({3, min(7, count), count}):
        pattern[f"the mean seasonal pattern of {span} seasons"] = shapes[:, :, :span].mean(axis=2) + level
    pattern["the median seasonal pattern"] = np.median(shapes[:, :, :5], axis=2) + level
    pattern["the strength of the season"] = cycles[:, 0].std(axis=1, keepdims=True)
    trend["the growth of the period before the target's"] = changes[rows, np.maximum(place - 1, -season)]
    trend["the growth of the period after the target's"] = changes[rows, np.minimum(place + 1, -1)]
    trend["the median growth of the latest season"] = np.median(changes[:, -season:], axis=1, keepdims=True)
    adjusted = cycles[:, 0] - (cycles[:, 1:4] - levels[:, 1:4, None]).mean(axis=1)
    for span in sorted({1, min(3, season), season // 2}):
        recent[f"the seasonally adjusted level of {_last(span)}"] = _recent(adjusted, span) - levels[:, :1]
    longer = {f"the {long}-period season": _long_season(history, steps, anchor, season, long) for long in seasons[1:]}
    return {LEVEL: recent, TREND: trend, SEASON: pattern} | longer


def volatility_inputs(values: Values, filled: Values, treated: Treated, season: int, naive: int) -> dict[str, Values]:
    """How hard each series has been to forecast. Yearly effects are left in: they fit the past too well."""
    history = treated.stabilised(filled) / treated.scale
    changes, size = history[:, season:] - history[:, :-season], np.abs(filled).mean(axis=1, keepdims=True)
    inputs = {
        "the size of recent changes": _recent(np.abs(changes), max(season, 3)),
        "the roughness of the series": _recent(np.abs(np.diff(changes[:, -max(3 * season, 12) :])), 3 * season + 9),
        "the unsteadiness of growth": np.abs(changes[:, season:] - changes[:, :-season]).mean(axis=1)[:, None],
        "the volatility of the series": treated.scale / np.where(treated.logged | (size == 0), 1.0, size),
    }
    if naive > season:
        history = treated.stabilised(values) / treated.scale
        yearly = mean_of(np.abs(history[:, naive:] - history[:, :-naive]))
        inputs["the size of changes over a year"] = np.nan_to_num(yearly, nan=1.0)
    return inputs


def _long_season(history: Values, steps: Integers, anchor: Values, short: int, long: int) -> dict[str, Values]:
    rows = np.arange(len(history))[:, None]
    backs = long * np.arange(LONG_SEASONS)[:, None, None]
    place = seasons_back(steps, long)
    earlier = history[rows, place - backs] - anchor
    latest = history[rows, seasons_back(steps, short)] - anchor
    # Where the short season's latest value stood, as many long seasons before.
    then = history[rows, seasons_back(steps, short) - long - backs] - anchor
    changes = history[:, long:] - history[:, :-long]
    name = f"{long}-period season"
    inputs = {
        f"the value a {name} before": earlier[0],
        f"the value two {name}s before": earlier[1],
        f"the median of the same period in three {name}s": np.median(earlier, axis=0),
        f"the usual move to this point of the {name}": latest + (earlier - then).mean(axis=0),
        f"the change over a {name}": then[0] - latest,
        f"the size of changes over a {name}": np.abs(changes).mean(axis=1, keepdims=True),
        f"the unsteadiness of the {name}": np.abs(changes[:, short:] - changes[:, :-short]).mean(axis=1, keepdims=True),
    }
    for span in sorted({1, max(short // 4, 1), short}):
        inputs[f"the value a {name} before, moved as in {_last(span)}"] = earlier[0] + _recent(changes, span)
    return inputs


def _last(span: int) -> str:
    return "the last period" if span == 1 else f"the last {span} periods"


def _recent(values: Values, span: int) -> Values:
    return values[:, -span:].mean(axis=1, keepdims=True)
