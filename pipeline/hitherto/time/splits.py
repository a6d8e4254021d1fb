"""Splits in time whose training labels had all closed before the assessment starts."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator

from hitherto.errors import InputError, suggest
from hitherto.spec.duration import Duration
from hitherto.time.calendar import ALWAYS, DAY, Calendar, Instants

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Positions = NDArray[np.intp]
Split = tuple[Positions, Positions]
SLIDES = ("period", "index", "window")


def inner_splits(as_of: Instants, known_at: Instants, folds: int = 1, share: float = 0.25) -> list[Split]:
    """Expanding splits that together assess about the newest `share` of the rows, never parting an instant.

    Where labels close slowly the assessment starts later, so that as many rows train as are assessed, if that can be.
    A fold with nothing to train on is left out, so the list may be empty.
    """
    if not len(as_of):
        return []
    ordered = np.sort(as_of)
    instants = np.unique(ordered)
    trainable = np.searchsorted(np.sort(np.maximum(known_at, as_of + 1)), instants, side="right")
    assessed = len(ordered) - np.searchsorted(ordered, instants)
    first = int(np.argmax(np.append(((assessed <= share * len(ordered)) & (trainable >= assessed))[:-1], True)))
    starts = np.unique(ordered[len(ordered) - assessed[first] + np.arange(folds) * assessed[first] // folds])
    splits = [
        (np.flatnonzero(_closed_by(start, as_of, known_at)), np.flatnonzero((as_of >= start) & (as_of < end)))
        for start, end in pairwise([*starts, ordered[-1] + 1])
    ]
    return [(train, assess) for train, assess in splits if len(train)]


def _closed_by(start: int, as_of: Instants, known_at: Instants) -> NDArray[np.bool_]:
    return (as_of < start) & (known_at <= start)


class TemporalSplit(BaseCrossValidator):
    """A scikit-learn splitter that slides through time and knows when each label closes.

    Each split trains on the current element and those before it, and assesses the elements after it. A row trains only
    if its label had closed by the first assessed row. Rows may be in any order.

    Parameters
    ----------
    time : str or array of times, default "as_of"
        Each row's time: the name of a column of X, or values that line up with X.
    known_at : str or array of times, optional
        When each row's label closes, given likewise. Without this or `horizon`, it is X's column `label_known_at`
        if there is one, and otherwise labels are known at once.
    horizon : str, optional
        In place of `known_at`: how long after its row a label closes, such as "3mo".
    slide : {"period", "index", "window"}, default "period"
        What an element is: a calendar period, a distinct time or a row, as in rsample's `sliding_period`,
        `sliding_index` and `sliding_window`. With "index", `lookback` and the assessed range are lengths like "90d".
    period : str, default "1mo"
        The length of a calendar period.
    origin : str or Timestamp, default "1970-01-01"
        Where periods are counted from.
    lookback : int or str, optional
        How many elements before the current one train too. Default: all.
    assess_start, assess_stop : int or str, default 1 and `assess_start`
        The first and the last element after the current one that are assessed.
    complete : bool, default True
        Drops the splits whose look-back starts before the data.
    skip, step : int, default 0 and 1
        Drops the first `skip` splits, and then keeps every `step`-th.
    holdout : str or Timestamp, optional
        Rows from this time on are in no split but `final_split`.

    Examples
    --------
    With labels that take a month to close, April is assessed by a model that learned from the rows up to March 1.

    >>> days = pd.date_range("2024-01-01", "2024-04-30")
    >>> train, assess = list(hitherto.TemporalSplit(days, horizon="1mo").split())[-1]
    >>> print(days[train[-1]].date(), days[assess[0]].date())
    2024-03-01 2024-04-01
    """

    def __init__(
        self,
        time: Any = "as_of",
        *,
        known_at: Any = None,
        horizon: str | None = None,
        slide: Literal["period", "index", "window"] = "period",
        period: str = "1mo",
        origin: Any = "1970-01-01",
        lookback: int | str | None = None,
        assess_start: int | str = 1,
        assess_stop: int | str | None = None,
        complete: bool = True,
        skip: int = 0,
        step: int = 1,
        holdout: Any = None,
    ) -> None:
        self.time, self.known_at, self.horizon = time, known_at, horizon
        self.slide, self.period, self.origin = slide, period, origin
        self.lookback, self.assess_start = lookback, assess_start
        self.assess_stop = assess_start if assess_stop is None else assess_stop
        self.complete, self.skip, self.step, self.holdout = complete, skip, step, holdout
        self._check_settings()

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """The positions of the training and assessment rows of each split. One that lacks either is left out."""
        calendar, times, known_at = self._times(X)
        order = np.argsort(times, kind="stable")
        if self.holdout is not None:
            start = calendar.instant(self.holdout)
            order = order[_closed_by(start, times[order], known_at[order])]
        found = False
        for train_from, train_to, assess_from, assess_to in self._bounds(calendar, times[order]):
            train, assess = order[train_from:train_to], order[assess_from:assess_to]
            if len(assess) and len(train := train[_closed_by(times[assess[0]], times[train], known_at[train])]):
                found = True
                yield train, assess
        if not found:
            raise InputError(
                f"TemporalSplit: no split fits these {len(order):,} rows. "
                "Shorten lookback, assess_stop, skip or horizon, or give more history."
            )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return sum(1 for _ in self.split(X))

    def final_split(self, X: Any = None) -> Split:
        """Every row whose label had closed by `holdout`, and the holdout's rows."""
        if self.holdout is None:
            raise InputError('TemporalSplit: there is no final split without a holdout. Give holdout="2024-07".')
        calendar, times, known_at = self._times(X)
        start = calendar.instant(self.holdout)
        return np.flatnonzero(_closed_by(start, times, known_at)), np.flatnonzero(times >= start)

    def dates(self, X: Any = None) -> pd.DataFrame:
        """One row a split: its first and last times, when its last training label closed, and its sizes."""
        calendar, times, known_at = self._times(X)
        splits = {str(number): split for number, split in enumerate(self.split(X), start=1)}
        if self.holdout is not None and len((final := self.final_split(X))[1]):
            splits["holdout"] = final
        return pd.DataFrame(
            {
                "split": name,
                "train_start": calendar.stamp(times[train].min()),
                "train_end": calendar.stamp(times[train].max()),
                "labels_closed": calendar.stamp(known_at[train].max()),
                "assess_start": calendar.stamp(times[assess].min()),
                "assess_end": calendar.stamp(times[assess].max()),
                "train_rows": len(train),
                "assess_rows": len(assess),
            }
            for name, (train, assess) in splits.items()
        )

    def plot(self, X: Any = None) -> "Figure":
        """A Plotly timeline of `dates`, one line a split."""
        from plotly.graph_objects import Figure

        dates = self.dates(X)
        figure = Figure(layout={"template": "simple_white", "height": 160 + 22 * len(dates)})
        for name, start, end, colour, width in (
            ("labels closing", "train_end", "labels_closed", "#b8b8b8", 3),
            ("training rows", "train_start", "train_end", "#2f6f9f", 9),
            ("assessed rows", "assess_start", "assess_end", "#e08a1e", 9),
        ):
            figure.add_scatter(
                x=[time for ends in zip(dates[start], dates[end], strict=True) for time in (*ends, None)],
                y=dates["split"].repeat(3),
                name=name,
                mode="lines+markers",
                line={"color": colour, "width": width},
                marker={"symbol": "square", "size": width},
            )
        return figure.update_yaxes(title="split", type="category", autorange="reversed")

    def _check_settings(self) -> None:
        if self.slide not in SLIDES:
            raise InputError(f'TemporalSplit: slide is "{self.slide}". {suggest(self.slide, SLIDES)}')
        if self.known_at is not None and self.horizon is not None:
            raise InputError("TemporalSplit: known_at and horizon both say when labels close. Give one of them.")
        for name, least in {"skip": 0, "step": 1, "lookback": 0, "assess_start": 1, "assess_stop": 1}.items():
            value = getattr(self, name)
            if name == "lookback" and value is None:
                continue
            if self.slide == "index" and name not in ("skip", "step"):
                if self._length(name).count < least:
                    raise InputError(f"TemporalSplit: {name} is {value!r}. Give a length above zero.")
            elif not isinstance(value, int | np.integer) or value < least:
                raise InputError(
                    f"TemporalSplit: {name} is {value!r}. Give a whole number, at least {least}. "
                    'Lengths of time need slide="index".'
                )
        if self._length("assess_stop").days < self._length("assess_start").days:
            raise InputError(f"TemporalSplit: assess_stop is {self.assess_stop!r}, before assess_start. Raise it.")
        if not self._length("period"):
            raise InputError(f"TemporalSplit: period is {self.period!r}. Give a length above zero.")

    def _length(self, name: str) -> Duration:
        """A setting as a length of time. A bare number is days."""
        value = getattr(self, name)
        try:
            return Duration.parse(f"{value}d" if isinstance(value, int | np.integer) else value)
        except ValueError as error:
            raise InputError(f"TemporalSplit: {name}: {error}") from error

    def _times(self, X: Any) -> tuple[Calendar, Instants, Instants]:
        stamps = _column(X, self.time, "time")
        if stamps.hasnans:
            raise InputError(f"TemporalSplit: time is missing in {stamps.isna().sum():,} rows. Drop those rows.")
        calendar = Calendar(str(stamps.tz or "UTC"))
        times = calendar.instants(stamps)
        if self.horizon is not None:
            return calendar, times, calendar.shift(times, self._length("horizon"))
        if self.known_at is not None:
            return calendar, times, calendar.instants(_column(X, self.known_at, "known_at"))
        if "label_known_at" in getattr(X, "columns", ()):
            return calendar, times, calendar.instants(X["label_known_at"])
        return calendar, times, times

    def _bounds(self, calendar: Calendar, times: Instants) -> NDArray[np.intp]:
        """For each split, where its training and assessment rows start and stop among the sorted `times`."""
        if not len(times):
            return np.empty((0, 4), dtype=np.intp)
        axis = {"period": self._periods, "index": lambda *_: times, "window": lambda *_: np.arange(len(times))}[
            self.slide
        ](calendar, times)
        current = np.unique(axis)

        def moved(name: str, sign: int) -> Instants:
            if self.slide == "index":
                return calendar.shift(current, self._length(name) * sign)
            return current + getattr(self, name) * sign

        oldest = np.full(len(current), ALWAYS) if self.lookback is None else moved("lookback", -1)
        first, last = moved("assess_start", 1), moved("assess_stop", 1)
        whole = last <= axis[-1]
        if self.complete and self.lookback is not None:
            whole &= oldest >= axis[0]
        edges = [
            np.searchsorted(axis, oldest),
            np.searchsorted(axis, current, side="right"),
            np.searchsorted(axis, first),
            np.searchsorted(axis, last, side="right"),
        ]
        return np.column_stack(edges)[whole][self.skip :: self.step]

    def _periods(self, calendar: Calendar, times: Instants) -> Instants:
        """The number of whole periods between `origin` and each time."""
        period, origin = self._length("period"), calendar.instant(self.origin)
        if period.unit in ("min", "h"):
            return (times - origin) // round(period.days * DAY)
        if not period.months:
            return (calendar.days_between(np.array([origin]), times) // period.days).astype(np.int64)
        stamps, start = calendar.stamps(times), calendar.stamp(origin)
        return np.asarray((stamps.year - start.year) * 12 + stamps.month - start.month, np.int64) // period.months


def _column(X: Any, given: Any, name: str) -> pd.DatetimeIndex:
    if isinstance(given, str):
        if given not in getattr(X, "columns", ()):
            raise InputError(f'TemporalSplit: X has no column "{given}". Give {name}= a column of X, or the times.')
        given = X[given]
    if X is not None and len(given) != (rows := X.shape[0] if hasattr(X, "shape") else len(X)):
        raise InputError(f"TemporalSplit: {name} has {len(given):,} values and X has {rows:,} rows. Give one a row.")
    if pd.api.types.is_numeric_dtype(pd.Index(given)):
        raise InputError(f"TemporalSplit: {name} holds numbers. Give dates or timestamps.")
    return pd.DatetimeIndex(given)
