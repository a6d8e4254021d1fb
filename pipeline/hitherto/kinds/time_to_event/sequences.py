"""Each row's look-back sequence, as it was visible at the row's own instant."""

import tempfile
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.compute import compute
from hitherto.spec import Spec
from hitherto.spec.duration import Duration
from hitherto.spec.features import Aggregate, Feature
from hitherto.spec.links import entity_link
from hitherto.spec.models import NetworkParams
from hitherto.spec.shown import is_withheld

if TYPE_CHECKING:
    from hitherto.history import History

STEPS = [Duration(1, unit) for unit in ("min", "h", "d", "w", "mo")]
STEPS_IN_HORIZON = 12
VALUES_IN_CHUNK = 4_000_000
LARGEST = float(np.finfo(np.float32).max)

Scaling = tuple[NDArray, NDArray]


class Sequences:
    """Rows by steps by channels, oldest step first, in a temporary file. Steps before an entity's first are NaN."""

    def __init__(self, chunks: Iterable[NDArray]) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        for chunk in chunks:
            self.shape = chunk.shape[1:]
            self.file.write(np.ascontiguousarray(chunk, np.float32).data)

    def values(self, rows: NDArray) -> NDArray[np.float32]:
        """The file is read, not mapped, because a map's pages stay in the process's memory once they are touched."""
        values = np.empty((len(rows), *self.shape), np.float32)
        for row, sequence in zip(rows.tolist(), values, strict=True):
            self.file.seek(row * sequence.nbytes)
            self.file.readinto(sequence.data)
        return values

    def scaling(self, rows: NDArray) -> Scaling:
        """Each channel's mean and deviation over these rows."""
        steps = pd.DataFrame(self.values(rows).reshape(-1, self.shape[1]), dtype=np.float64)
        spread = steps.std()
        return steps.mean().to_numpy(), spread.where(spread > 0).to_numpy()

    def read(self, rows: NDArray, scaling: Scaling) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The scaled sequences, with a value never yet seen at its mean, and a mask that is false for padding."""
        values, (mean, spread) = self.values(rows), scaling
        scaled = np.nan_to_num(np.arcsinh((values - mean) / spread), posinf=0, neginf=0)
        return scaled.astype(np.float32), np.logical_not(np.isnan(values).all(axis=2))


def step_for(params: NetworkParams, horizon: float) -> Duration:
    fitting = [step for step in STEPS if step.days * STEPS_IN_HORIZON <= horizon]
    return params.step or (fitting or STEPS[:1])[-1]


def look_back(history: "History", rows: pd.DataFrame, step: Duration, steps: int) -> Sequences:
    """Works through the rows in chunks, so that memory does not grow with their number."""
    size = max(VALUES_IN_CHUNK // (steps * sum(map(len, channels(history.spec)))), 1)
    return Sequences(
        _chunk(history, rows.iloc[start : start + size], step, steps) for start in range(0, len(rows), size)
    )


def channels(spec: Spec) -> tuple[list[Aggregate], list[Aggregate]]:
    """What is counted at each step, and what is averaged: the events and the numbers of the entity's tables."""
    counts, values = [], []
    for name, table in spec.tables.items():
        if not entity_link(spec, name):
            continue
        if table.time:
            counts.append(Aggregate(of=name, agg="count"))
        for column, declared in table.columns.items():
            if is_withheld(spec, name, column) or column in (table.time, table.recorded, table.deleted):
                continue
            if declared.is_date:
                counts.append(Aggregate(of=f"{name}.{column}", agg="count"))
            elif table.time and declared.type in ("number", "flag"):
                values.append(Aggregate(of=f"{name}.{column}", agg="mean"))
    question = spec.predict
    if question.where and not any(is_withheld(spec, question.table, name) for name in question.where.names):
        counts.append(Aggregate(of=question.of, agg="count", where=question.where))
    return counts, values


def _chunk(history: "History", rows: pd.DataFrame, step: Duration, steps: int) -> NDArray:
    """Counts are 0 in an empty step, and values are carried on from the step before."""
    counts, values = channels(history.spec)
    lines = counts + values
    # One more step, before the first, holds all that is older: whether the entity existed, and its latest values.
    older = [line.model_copy(update={"offset": step * steps}) for line in counts]
    older += [line.model_copy(update={"offset": step * steps, "agg": "last"}) for line in values]
    recent = [
        line.model_copy(update={"window": step, "offset": step * back})
        for back in reversed(range(steps))
        for line in lines
    ]
    features: dict[str, Feature] = {str(number): line for number, line in enumerate(older + recent)}
    table = compute(history, features, rows).values[list(features)].to_numpy(np.float64, copy=True)
    table = table.reshape(len(rows), steps + 1, len(lines))

    counted, measured = table[:, :, : len(counts)], table[:, :, len(counts) :]
    np.log1p(counted, out=counted)
    for later in range(1, steps + 1):
        np.copyto(measured[:, later], measured[:, later - 1], where=np.isnan(measured[:, later]))
    table[counted.sum(axis=2).cumsum(axis=1) == 0] = np.nan
    return np.clip(table[:, 1:], -LARGEST, LARGEST)
