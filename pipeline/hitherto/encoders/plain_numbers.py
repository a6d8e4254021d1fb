"""The default treatment of numbers. It is a model's largest input, so each column is written straight into place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.encoders.columns import spread_evenly

SAMPLE = 8192
# In units of the typical deviation from the median, 1 in 200 normal values is past 4.2, and exponential past 9.6.
HEAVY_TAIL = 8.0
WIDEST_SCORE = 10.0
LARGEST = 1e37


@dataclass(frozen=True)
class Scale:
    """Maps a column to standard scores, after a signed log about `anchor` if its tail is heavy."""

    anchor: float = 0.0
    unit: float = 1.0
    logged: bool = False
    mean: float = 0.0
    deviation: float = 1.0
    widest: float = WIDEST_SCORE

    @classmethod
    def of(cls, sample: NDArray) -> "Scale":
        sample = np.sort(sample)
        low, high = sample[0], sample[-1]
        if np.all((sample == low) | (sample == high)):
            # A rare flag divided by its small deviation would escape a linear model's penalty.
            return cls(sample.mean(), max(high - low, 1 / LARGEST))
        bottom, median, top = _quantiles(sample, [0.005, 0.5, 0.995])
        unit = _quantiles(np.sort(np.abs(sample[sample != median] - median)), 0.5)
        anchor, logged = median, max(top - median, median - bottom) > HEAVY_TAIL * unit
        if logged and median - low < HEAVY_TAIL * unit:
            anchor, unit = low, _quantiles(sample[sample > low], 0.25) - low
        # A decayed average can be as small as 1e-300, and a unit like that would overflow everything else.
        unit = max(unit, (top - bottom) * 1e-6, 1 / LARGEST)
        scores = np.empty(len(sample))
        cls(anchor, unit, logged)._squeeze(sample, scores)
        # One wild value must not flatten all the others.
        reach = np.abs(_quantiles(scores, [0.005, 0.995])).max()
        usual = scores.clip(-3 * max(reach, 1), 3 * max(reach, 1)).astype(float)
        return cls(anchor, unit, logged, float(usual.mean()), max(float(usual.std()), 1e-6))

    @classmethod
    def unlogged(cls, values: NDArray) -> "Scale":
        """Plain standard scores, which may reach twice as far as any did in training."""
        values = values[np.isfinite(values)].clip(-LARGEST, LARGEST)
        mean, deviation = values.mean(), max(values.std(), 1 / LARGEST)
        return cls(mean, deviation, widest=2 * np.abs(values - mean).max() / deviation)

    def _squeeze(self, values: NDArray, out: NDArray) -> None:
        np.multiply(values - self.anchor, 1 / self.unit, out=out, casting="same_kind")
        if self.logged:
            np.copysign(np.log(np.abs(out) + 1), out, out=out)

    def write(self, values: NDArray, out: NDArray) -> None:
        self._squeeze(values, out)
        out -= np.float32(self.mean)
        out *= np.float32(1 / self.deviation)
        out.clip(-self.widest, self.widest, out=out)


class PlainNumbers:
    """Drops the columns that never vary, and treats the rest for a family. An infinite value counts as missing.

    `linear` gets standard scores, 0 for a missing value, and a flag for each pattern of missing values. `forest` gets
    a missing value as one below all others, and `boosted` as it is. Columns in `scaled` keep their own scale.

    A label with a heavy tail is not logged, and may well be proportional to an input with one. So beside such a label,
    `linear` gets those inputs unlogged too.
    """

    def __init__(self, frame: pd.DataFrame, family: str, scaled: frozenset[str], y: Any = None) -> None:
        self.kept: dict[str, tuple[Scale | None, float]] = {}
        patterns: dict[bytes, str] = {}
        sampled = spread_evenly(len(frame), SAMPLE)
        for name in frame:
            values = _numbers(frame[name])
            present = np.isfinite(values)
            complete = present.all()
            sample = values[sampled][present[sampled]]
            if not _varies(sample):
                sample = values[present]
            if not len(sample) or (complete and not _varies(sample)):
                continue
            sample = sample.clip(-LARGEST, LARGEST)
            if family == "boosted":
                self.kept[name] = None, np.nan
            elif family == "forest":
                low = max(values.min(where=present, initial=LARGEST), -LARGEST)
                self.kept[name] = None, low - abs(low) - 1
            else:
                if not complete:
                    patterns.setdefault(np.packbits(present).tobytes(), name)
                if _varies(sample):
                    self.kept[name] = (None, sample.mean()) if name in scaled else (Scale.of(sample), 0.0)
        self.flagged = list(patterns.values())
        logged = [name for name, (scale, _) in self.kept.items() if scale and scale.logged]
        wanted = logged if logged and _has_heavy_tail(y) else []
        self.unlogged = {name: Scale.unlogged(_numbers(frame[name])) for name in wanted}
        self.names = [
            *self.kept,
            *(f"{name} unlogged" for name in wanted),
            *(f"{name} is missing" for name in self.flagged),
        ]
        self.inputs = [*self.kept, *wanted, *self.flagged]

    def write(self, frame: pd.DataFrame, out: NDArray) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            treatments = [*self.kept.items(), *((name, (scale, 0.0)) for name, scale in self.unlogged.items())]
            for column, (name, (scale, fill)) in zip(out.T, treatments, strict=False):
                values = _numbers(frame[name])
                if scale:
                    scale.write(values, column)
                else:
                    values.clip(-LARGEST, LARGEST, out=column, casting="same_kind")
                np.putmask(column, np.isinf(values) if np.isnan(fill) else ~np.isfinite(values), np.float32(fill))
        for column, name in zip(out.T[len(treatments) :], self.flagged, strict=False):
            column[:] = ~np.isfinite(_numbers(frame[name]))


def _quantiles(ordered: NDArray, shares: Any) -> Any:
    """`np.quantile` of values that are sorted already, in a tenth of its time."""
    return np.interp(np.multiply(shares, len(ordered) - 1), np.arange(len(ordered), dtype=float), ordered)


def _numbers(column: pd.Series) -> NDArray[np.float64]:
    return np.ascontiguousarray(column.to_numpy(np.float64))


def _has_heavy_tail(y: Any) -> bool:
    labels = np.asarray([] if y is None else y)
    known = labels[np.isfinite(labels)] if labels.dtype.kind == "f" else labels[:0]
    return _varies(known) and Scale.of(known).logged


def _varies(values: NDArray) -> bool:
    return len(values) > 0 and values.min() < values.max()
