"""A global model's inputs from what is known about a target date in advance: its calendar, and the plans for it."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.features.derived import derive
from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.events import holidays_in
from hitherto.kinds.forecast.kernels import Integers, Values, mean_of
from hitherto.kinds.forecast.lags import LEVEL, Themed
from hitherto.kinds.forecast.plans import Planned, coefficients
from hitherto.kinds.forecast.treatments import seasons_back
from hitherto.spec.duration import Duration
from hitherto.spec.features import Derived
from hitherto.time.calendar import ALWAYS
from hitherto.time.grid import Periods

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

# Each part of the calendar, with the days in one of its steps and in its whole cycle.
CALENDAR = {"hour": (1 / 24, 1), "weekday": (1, 7), "day": (1, 31), "day_of_year": (7, 365), "month": (92, 365)}
CYCLES_TO_LEARN = 2
# A plan's effect is measured on changes over a season, less this share, so that a drifting level is no effect.
DIFFERENCED = 0.7
RECENT_SEASONS = 7
# Beyond this many plans, each gets one input of its own, and their effect together gets the rest.
PLANS_IN_DETAIL = 4


def theme_of(table: str) -> str:
    return f"the plans in {table}"


def calendar_parts(step: Duration, days_seen: float) -> list[str]:
    """The parts that vary between periods, and that training saw repeat. Any other would only name a date."""
    return [
        part for part, (unit, cycle) in CALENDAR.items() if step.days <= unit and days_seen >= CYCLES_TO_LEARN * cycle
    ]


def date_inputs(kind: "Forecast", rows: pd.DataFrame, targets: Periods, anchors: Periods, parts: list[str]) -> Themed:
    """For rows that each have a target period, and the latest at its place in the season."""
    themed: Themed = {"the calendar": {f"the target's {part}": _derived(kind, part, targets) for part in parts}}
    if place := kind.question.holidays:
        inputs = themed["holidays"] = {"a holiday at the target date": holidays_in(place, kind.grid, targets)}
        inputs["a holiday in the period compared with"] = holidays_in(place, kind.grid, anchors)
        for way, words in (("to", "to the next"), ("since", "since the last")):
            days = _derived(kind, f"days_{way}_holiday", targets, **kind.question.holiday_place)
            inputs[f"the target's days {words} holiday"] = days
    query = QueryRows(kind.history, rows)
    for plan in kind.plans:
        inputs = themed.setdefault(theme_of(plan.table), {})
        if not plan.is_numeric:
            inputs[f"{plan.words} for the target date"] = plan.category(kind.grid, query, targets).array
        if plan.type in ("number", "category") and not kind.spec.tables[plan.table].period:
            standing = query.between(plan.of, None, ALWAYS, kind.grid.start(targets + 1))
            inputs[f"the latest {plan.of} by the target date"] = standing.apply("last").array
    return themed


def plan_inputs(planned: Planned, history: Values, anchor: Values, steps: Integers, seasons: tuple[int, ...]) -> Themed:
    """Each numeric plan, and its effect on the row's own treated `history`, against the periods that lags come from.

    Inputs are in the form of `lag_inputs`. A plan is in units of its own spread, so that one model serves all series.
    """
    if not planned.plans:
        return {}
    season, width = seasons[0] if seasons else 1, history.shape[1]
    past = planned.values[:, :, :width]
    spread = past.std(axis=2, keepdims=True) + np.abs(past).mean(axis=2, keepdims=True) / 50
    is_number = np.array([plan.type == "number" for plan in planned.plans])[:, None]
    scaled = planned.values / np.where(is_number & (spread > 0), spread, 1.0)
    unusual, surprises = _less_the_usual(scaled, width, season), _less_the_usual(history, width, season)
    weights = coefficients(_differenced(unusual[:, :, :width], season), _differenced(surprises, season))
    effects = unusual * weights[:, :, None]

    themed: Themed = {theme_of(plan.table): {} for plan in planned.plans}
    for at, plan in enumerate(planned.plans):
        inputs, words = themed[theme_of(plan.table)], f"{plan.words} for the target date"
        if len(planned.plans) <= PLANS_IN_DETAIL:
            inputs |= _compared(words, scaled[:, at], width, steps, seasons)
        else:
            inputs[f"{words}, against the usual"] = np.take_along_axis(unusual[:, at], width - 1 + steps, axis=1)
    for table in dict.fromkeys(plan.table for plan in planned.plans):
        effect = effects[:, [plan.table == table for plan in planned.plans]].sum(axis=1)
        themed[theme_of(table)] |= _compared(f"the effect of {table}", effect, width, steps, seasons)
    unexplained, place = np.nan_to_num(surprises - effects[:, :, :width].sum(axis=1)), seasons_back(steps, season)
    lately = unexplained[:, -max(season, 4) :].mean(axis=1, keepdims=True)
    usual = np.take_along_axis(np.nan_to_num(_usual(history, width, season)), (steps - 1) % season, axis=1)
    effect = np.take_along_axis(effects.sum(axis=1), width - 1 + steps, axis=1)
    together = themed.setdefault(next(iter(themed)) if len(themed) == 1 else "the plans", {})
    together["the usual value with the effect of the plans"] = usual + effect + lately / 2 - anchor
    themed[LEVEL] = {
        "the latest value that plans do not explain": unexplained[:, -1:],
        "the value a season before that plans do not explain": np.take_along_axis(unexplained, place, axis=1),
        "the recent level that plans do not explain": lately,
    }
    return themed


def plan_values(planned: Planned, steps: Integers) -> Themed:
    """Each plan as it is, since a temperature or a price may matter by its level."""
    themed: Themed = {}
    for at, plan in enumerate(planned.plans if len(planned.plans) <= PLANS_IN_DETAIL else ()):
        ahead = planned.values[:, at, -planned.ran_out.shape[2] :]
        inputs = themed.setdefault(theme_of(plan.table), {})
        inputs[f"{plan.words} for the target date"] = np.take_along_axis(ahead, steps - 1, axis=1)
    return themed


def _compared(name: str, values: Values, width: int, steps: Integers, seasons: tuple[int, ...]) -> dict[str, Values]:
    def at(places: Integers) -> Values:
        return np.take_along_axis(values, width + places, axis=1)

    season = seasons[0] if seasons else 1
    place, count = seasons_back(steps, season), width // season
    earlier = np.array([at(place - back * season) for back in range(count)])
    others = {
        "the usual": earlier.mean(axis=0),
        "recent seasons": earlier[:RECENT_SEASONS].mean(axis=0),
        "the latest period": values[:, width - 1 : width],
    }
    if seasons:
        others["the latest season"] = values[:, width - season : width].mean(axis=1, keepdims=True)
        others |= {f"{length} periods before": at(seasons_back(steps, length)) for length in seasons}
    now = at(steps - 1)
    return {f"{name}, against {words}": now - then for words, then in others.items()}


def _usual(values: Values, width: int, season: int) -> Values:
    """The mean at each place in the season, among the first `width` periods. It starts with the place after them."""
    count = width // season
    cycles = values[..., width - count * season : width].reshape(*values.shape[:-1], count, season)
    return mean_of(cycles.swapaxes(-1, -2))[..., 0]


def _less_the_usual(values: Values, width: int, season: int) -> Values:
    return values - _usual(values, width, season)[..., (np.arange(values.shape[-1]) - width) % season]


def _differenced(values: Values, season: int) -> Values:
    return values[..., season:] - DIFFERENCED * values[..., :-season]


def _derived(kind: "Forecast", name: str, periods: Periods, **options: Any) -> Values:
    distinct, codes = np.unique(periods, return_inverse=True)
    times = pd.Series(kind.calendar.stamps(kind.grid.start(distinct)))
    return derive(Derived(derive=name, **options), [times], kind.history).to_numpy()[codes]
