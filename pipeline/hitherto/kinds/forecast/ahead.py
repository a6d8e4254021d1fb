"""What is known about a target date in advance: its calendar, its holidays, and the plans made for it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitherto.features.derived import derive
from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.automatic import input_columns
from hitherto.kinds.forecast.kernels import Values
from hitherto.kinds.forecast.lags import Themed
from hitherto.spec.duration import Duration
from hitherto.spec.features import Derived
from hitherto.time.calendar import ALWAYS, DAY
from hitherto.time.grid import Periods

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

# Each part of the calendar, with the days in one of its steps and in its whole cycle.
CALENDAR = {"hour": (1 / 24, 1), "weekday": (1, 7), "day": (1, 31), "day_of_year": (7, 365), "month": (92, 365)}
CYCLES_TO_LEARN = 2
RECENT_PERIODS = 28


@dataclass(frozen=True)
class Plan:
    """A column of a table that is known `ahead`, or, with the type `count`, the number of its rows or dates."""

    of: str
    type: str
    covers: Duration | None
    """How long one of its rows lasts."""

    @property
    def is_numeric(self) -> bool:
        return self.type != "category"

    @property
    def words(self) -> str:
        return f"the {'number of ' * (self.type == 'count')}{self.of} planned"

    def during(self, kind: "Forecast", query: QueryRows, first: Periods, last: Periods) -> pd.Series:
        """Its mean over each row's periods, as it was planned at the row's `as_of`."""
        start, end = kind.grid.start(first), kind.grid.start(last + 1)
        if self.covers:
            # A row counts at its last instant, which for a weekly price lies beyond most of the days that it covers.
            end = np.maximum(end, kind.calendar.shift(start, self.covers))
        window = query.between(self.of, None, start, end)
        if self.type == "count":
            return pd.Series(window.count() / (last - first + 1))
        return window.apply("mean" if self.is_numeric else "last")


def plans_of(kind: "Forecast") -> list[Plan]:
    plans = []
    for name, table in kind.spec.tables.items():
        time = table.columns.get(table.time or "")
        covers = table.period or (Duration(1, "d") if time and time.type == "date" else None)
        if table.ahead:
            plans.append(Plan(name, "count", covers))
        for label, column in input_columns(kind, table).items():
            if column.is_date and column.known == "ahead":
                plans.append(Plan(f"{name}.{label}", "count", Duration(1, "d") if column.type == "date" else None))
            elif table.ahead and column.type in ("number", "flag", "category") and not table.hidden_with(label):
                plans.append(Plan(f"{name}.{label}", column.type, covers))
    return plans


def calendar_parts(step: Duration, days_seen: float) -> list[str]:
    """The parts that vary between periods, and that training saw repeat. Any other would only name a date."""
    return [
        part for part, (unit, cycle) in CALENDAR.items() if step.days <= unit and days_seen >= CYCLES_TO_LEARN * cycle
    ]


def ahead_inputs(kind: "Forecast", rows: pd.DataFrame, targets: Periods, anchors: Periods, parts: list[str]) -> Themed:
    """For rows that each have a target period and the period it is measured from."""
    themed: Themed = {"the calendar": {f"the target's {part}": _derived(kind, part, targets) for part in parts}}
    if kind.question.holidays:
        inputs = themed["holidays"] = {"a holiday at the target date": holidays_in(kind, targets)}
        inputs["a holiday in the period compared with"] = holidays_in(kind, anchors)
        for way, words in (("to", "to the next"), ("since", "since the last")):
            days = _derived(kind, f"days_{way}_holiday", targets, **kind.question.holiday_place)
            inputs[f"the target's days {words} holiday"] = days
    if not kind.plans:
        return themed
    query = QueryRows(kind.history, rows)
    last = kind.last_usable(query.as_of)
    for plan in kind.plans:
        inputs = themed.setdefault(f"the plans in {plan.of.partition('.')[0]}", {})
        words = f"{plan.words} for the target date"
        inputs[words] = (planned := plan.during(kind, query, targets, targets)).array
        if plan.type in ("number", "category") and not kind.spec.tables[plan.of.partition(".")[0]].period:
            standing = query.between(plan.of, None, ALWAYS, kind.grid.start(targets + 1))
            inputs[f"the latest {plan.of} by the target date"] = standing.apply("last").array
        if not plan.is_numeric:
            continue
        others = {"the period compared with": (anchors, anchors), "recent periods": (last - RECENT_PERIODS + 1, last)}
        for name, periods in others.items():
            now, then = planned.fillna(0).to_numpy(), plan.during(kind, query, *periods).fillna(0).to_numpy()
            # A price matters by its ratio, whatever the size of the item.
            size = 1.0 if plan.type == "flag" else np.maximum(np.abs(now) + np.abs(then), 1e-12)
            inputs[f"{words}, against {name}"] = (now - then) / size
    return themed


def covariates(kind: "Forecast", rows: pd.DataFrame, first: Periods, width: int) -> Values:
    """Rows by periods by inputs: each numeric plan and the holidays, from `first` on. No plan is zero."""
    periods = (first[:, None] + np.arange(width)).ravel()
    columns = [holidays_in(kind, periods)] if kind.question.holidays else []
    if plans := [plan for plan in kind.plans if plan.is_numeric]:
        query = QueryRows(kind.history, rows[kind.id_columns].iloc[np.repeat(np.arange(len(rows)), width)])
        columns += [plan.during(kind, query, periods, periods).fillna(0).to_numpy() for plan in plans]
    return np.column_stack([np.zeros((len(periods), 0)), *columns]).reshape(len(rows), width, len(columns))


def holidays_in(kind: "Forecast", periods: Periods) -> Values:
    """The number of holidays that each period touches."""
    codes, distinct = pd.factorize(periods)
    first, end = kind.grid.days(distinct), kind.grid.days(distinct + 1)
    days = np.arange(first.min(), end.max() + 1)
    noons = pd.Series(kind.calendar.stamps(kind.calendar.from_wall_clock(days * DAY + DAY // 2)))
    so_far = np.append(
        0, derive(Derived(derive="is_holiday", **kind.question.holiday_place), [noons], kind.history).cumsum()
    )
    return (so_far[np.maximum(end, first + 1) - days[0]] - so_far[first - days[0]])[codes]


def _derived(kind: "Forecast", name: str, periods: Periods, **options: Any) -> Values:
    times = pd.Series(kind.calendar.stamps(kind.grid.start(periods)))
    return derive(Derived(derive=name, **options), [times], kind.history).to_numpy()
