"""The functions of the expression language, over whole columns.

Numbers and conditions are float arrays, dates are instants, and text is a Series, or a `str` where it is quoted.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hitherto.spec.duration import DAYS_IN, LONGEST_DAYS
from hitherto.time.calendar import DAY, NEVER, Calendar, Instants


class Steps(NamedTuple):
    """A duration for each row."""

    counts: Any
    unit: str

    @property
    def days(self) -> Any:
        return self.counts * DAYS_IN[self.unit]


def is_text(value: Any) -> bool:
    return isinstance(value, str | pd.Series)


def is_date(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "i"


def is_present(value: Any) -> Any:
    return value < NEVER if is_date(value) else np.asarray(pd.notna(value))


def on_distinct(texts: pd.Series, function: Callable[[pd.Series], Any]) -> Any:
    """Calls a function of text on each distinct value, and not on each row. It gives text or numbers."""
    codes, distinct = pd.factorize(texts)
    results = pd.Series(function(pd.Series(distinct).astype("str")))
    if results.dtype.kind in "bif":
        return np.append(results.to_numpy(np.float64), np.nan)[codes]
    return pd.Series(pd.Categorical(results).take(codes, allow_fill=True))


def as_text(numbers: Any) -> pd.Series:
    """Whole numbers have no decimal point."""
    codes, distinct = pd.factorize(np.where(np.isfinite(numbers), numbers + 0.0, np.nan))
    return pd.Series(
        pd.Categorical(pd.Series(distinct).astype("str").str.removesuffix(".0")).take(codes, allow_fill=True)
    )


def add_steps(instants: Instants, steps: Steps, calendar: Calendar) -> Instants:
    """`Calendar.shift`, by another duration for each row. A part of a month is dropped."""
    is_known = (instants < NEVER) & (np.abs(steps.days) <= LONGEST_DAYS)
    instants, steps = np.where(is_known, instants, NEVER), Steps(np.where(is_known, steps.counts, 0), steps.unit)
    elapsed = np.round(steps.days * DAY).astype(np.int64)
    if steps.unit in ("min", "h"):
        return instants + elapsed
    wall = _wall_clock(instants, calendar)
    if steps.unit in ("d", "w"):
        return calendar.instants(wall + elapsed.astype("timedelta64[us]"))
    day, month = wall.astype("datetime64[D]"), wall.astype("datetime64[M]")
    later = month + (steps.counts * (12 if steps.unit == "y" else 1)).astype("timedelta64[M]")
    last_day = (later + 1).astype("datetime64[D]") - 1
    same_day = later.astype("datetime64[D]") + (day - month)
    return calendar.instants(np.minimum(same_day, last_day) + (wall - day))


def _wall_clock(instants: Instants, calendar: Calendar) -> Any:
    return calendar.stamps(instants).tz_localize(None).to_numpy()


def date_function(name: str, instants: Instants, calendar: Calendar) -> Any:
    """A part of each date as a number, or the start of its day, week or month."""
    wall = pd.DatetimeIndex(_wall_clock(instants, calendar))
    if name not in ("date", "week_start", "month_start"):
        return np.asarray(wall.day_of_week + 1 if name == "weekday" else getattr(wall, name), dtype=np.float64)
    days_back = wall.day_of_week if name == "week_start" else wall.day - 1 if name == "month_start" else 0
    return calendar.instants(wall.normalize() - pd.to_timedelta(days_back, unit="D"))


NUMBER_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.round,
}
TEXT_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "lower": lambda texts: texts.str.lower(),
    "upper": lambda texts: texts.str.upper(),
    "length": lambda texts: texts.str.len(),
    "number": lambda texts: pd.to_numeric(texts, errors="coerce").astype(np.float64),
    "contains": lambda texts, part: texts.str.contains(part, regex=False),
    "starts_with": lambda texts, part: texts.str.startswith(part),
    "ends_with": lambda texts, part: texts.str.endswith(part),
}
