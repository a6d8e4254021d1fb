"""One raw column, read as its declared type."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hitherto.clean.dates import NO_TIME, Times, parse_times, typed_times
from hitherto.clean.numbers import parse_numbers
from hitherto.clean.spellings import Distinct, Mask, Unclear, tidy
from hitherto.spec.columns import Column
from hitherto.spec.duration import Duration
from hitherto.time.calendar import Calendar, Instants

FLAGS = dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0) | dict.fromkeys(("0", "false", "f", "no", "n"), 0.0)
LARGEST_EXACT = 2**53
NO_DATES = ["1900-01-01", "1899-12-30", "1899-12-31", "1753-01-01", "0001-01-01", "0000-00-00", "0000-00-00 00:00:00"]
"""What databases and spreadsheets write for an empty date. Read as a date, it would have passed long ago."""


@dataclass(frozen=True)
class Parsed:
    values: Any
    """An array in the type that `Table.frame` has, missing where unreadable."""
    unreadable: Mask | None = None
    bare: Mask | None = None
    """The dates without a time of day, in a timestamp column."""


def with_no_dates(column: Column) -> Column:
    return column.model_copy(update={"missing": [*column.missing, *NO_DATES]}) if column.is_date else column


def parse_column(
    raw: pd.Series, column: Column, calendar: Calendar, period: Duration | None = None, semicolons: bool = False
) -> Parsed:
    """Raises `Unclear`, with a row's position, where the values can be read in two ways."""
    if column.type in ("number", "flag") and raw.dtype.kind in "iufb" and not column.map:
        return _checked_numbers(raw.to_numpy(dtype=np.float64, na_value=np.nan), column)
    if column.is_date and raw.dtype.kind == "M" and not column.map:
        return _typed_dates(raw, column, calendar)
    distinct = Distinct.of(raw)
    text = tidy(distinct.values, column)
    try:
        if column.is_date:
            return _dates(distinct, text, column, calendar, period)
        if column.type in ("number", "flag"):
            return _numbers(distinct, text, column, semicolons)
    except Unclear as unclear:
        raise Unclear(int(np.argmax(distinct.codes == distinct.slots[unclear.example])), str(unclear)) from None
    if column.type == "text":
        return Parsed(text.array.take(distinct.spread(np.arange(len(text)), -1), allow_fill=True))
    return _names(distinct, text, column)


def _names(distinct: Distinct, text: pd.Series, column: Column) -> Parsed:
    rounded = np.zeros(len(text), dtype=bool)
    if column.type == "id" and distinct.values.dtype.kind == "f":
        rounded = (distinct.values.abs() >= LARGEST_EXACT).to_numpy(dtype=bool)
    elif column.type == "id" and distinct.values.dtype.kind not in "iu":
        rounded = text.str.fullmatch(r"\d(?:\.\d+)?[eE]\+\d\d").to_numpy()
    names = pa.array(text.mask(rounded) if rounded.any() else text)
    order = pc.sort_indices(names).to_numpy()[: len(names) - names.null_count]
    ordered = names.take(order)
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(zero_copy_only=False)
    categories = pd.Index(ordered.filter(is_new), dtype="str")
    # The narrowest codes that pandas would choose, so that it makes no copy of them.
    codes = np.full(len(text), -1, dtype=np.min_scalar_type(-len(categories) - 2))
    codes[order] = np.cumsum(is_new) - 1
    values = pd.Categorical.from_codes(distinct.spread(codes, -1), categories, validate=False)
    return Parsed(values, distinct.rows(rounded))


def _numbers(distinct: Distinct, text: pd.Series, column: Column, semicolons: bool) -> Parsed:
    if column.type == "flag":
        numbers = text.str.lower().map(FLAGS).to_numpy(dtype=float)
    else:
        numbers = parse_numbers(text, column, semicolons)
    checked = _checked_numbers(numbers, column)
    unreadable = text.notna().to_numpy() & np.isnan(numbers)
    if checked.unreadable is not None:
        unreadable |= checked.unreadable
    return Parsed(distinct.spread(checked.values, np.nan), distinct.rows(unreadable))


def _checked_numbers(numbers: Any, column: Column) -> Parsed:
    if column.missing:
        numbers = np.where(np.isin(numbers, pd.to_numeric(column.missing, errors="coerce")), np.nan, numbers)
    if column.scale != 1:
        numbers = numbers * column.scale
    wrong = np.isinf(numbers) if column.type == "number" else (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)
    return Parsed(np.where(wrong, np.nan, numbers), wrong) if wrong.any() else Parsed(numbers)


def _dates(distinct: Distinct, text: pd.Series, column: Column, calendar: Calendar, period: Duration | None) -> Parsed:
    times = parse_times(text, column, period)
    instants = _instants(times, column, calendar)
    unreadable = text.notna().to_numpy() & (times.clock == NO_TIME)
    bare = distinct.rows(np.asarray(times.bare)) if column.type == "timestamp" else None
    return Parsed(_zoned(distinct.spread(instants, NO_TIME), calendar), distinct.rows(unreadable), bare)


def _typed_dates(raw: pd.Series, column: Column, calendar: Calendar) -> Parsed:
    times = typed_times(raw, column.type == "date")
    instants = _instants(times, column, calendar)
    return Parsed(_zoned(instants, calendar), bare=np.ones(len(raw), dtype=bool) if times.bare else None)


def _instants(times: Times, column: Column, calendar: Calendar) -> Instants:
    """`missing: 1900-01-01` means that time, however the source stores it: on the project's clock, or on its own."""
    instants = times.in_zone(column).instants(calendar, column.type == "date")
    if not column.missing:
        return instants
    written = pd.Series(column.missing, dtype="str")
    iso = parse_times(written.where(written.str.match(r"\d{4}-")), Column(type=column.type), None)
    absent = np.isin(instants, iso.instants(calendar, column.type == "date")) | np.isin(times.clock, iso.clock)
    return np.where(absent, NO_TIME, instants)


def _zoned(instants: Instants, calendar: Calendar) -> Any:
    return pd.DatetimeIndex(instants, dtype=pd.DatetimeTZDtype("us", calendar.zone), copy=False).array
