"""The promise as an assertion. The future is deleted from the source frames here, without the engine's time rules."""

import numpy as np
import pandas as pd

import hitherto


def offset(duration):
    unit = {"min": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months", "y": "years"}[duration.unit]
    return pd.DateOffset(**{unit: duration.count})


def times(frame, table, name):
    return pd.to_datetime(frame[table.columns[name].source_name or name], format="mixed")


def has_passed(frame, table, name, at):
    """Whether the day, period or instant in a column was over, and its delay too, by `at`."""
    if lag := table.lag(name):
        return has_passed(frame, table, table.time, at - offset(lag))
    start = times(frame, table, name)
    if name == table.time and table.period:
        return start + offset(table.period) + offset(table.delay) <= at
    if table.columns[name].type == "date":
        return start + pd.Timedelta(days=1) + offset(table.delay) <= at
    return start + offset(table.delay) < at


def as_it_was(spec, name, frame, at):
    """A source frame as a run at `at` would have found it, with that instant's own events still to be predicted."""
    table, frame = spec.tables[name], frame.copy()
    known = pd.Series(True, frame.index)
    if table.time and not table.ahead:
        known &= has_passed(frame, table, table.time, at)
    if table.ahead not in (True, False):
        known &= times(frame, table, table.time) - offset(table.ahead) + offset(table.delay) <= at
    if table.recorded:
        known &= has_passed(frame, table, table.recorded, at)

    hidden = {column: table.hidden_with(column) for column in table.source_columns if table.hidden_with(column)}
    passed = {date: has_passed(frame, table, date, at) for date in hidden.values()}
    for column, date in hidden.items():
        frame[table.source_columns[column]] = frame[table.source_columns[column]].where(passed[date])
    if spec.predict.kind == "event" and name == spec.row_table:
        is_now = times(frame, table, table.time) == at
        for column in table.source_columns.keys() - {*spec.entity, *spec.given, *table.key, table.time, table.recorded}:
            frame[table.source_columns[column]] = frame[table.source_columns[column]].mask(is_now)
        known |= is_now
    return frame[known]


def assert_promise(spec, frames, cutoff, at=None):
    """The predictions at `at` (default: the cutoff) are those of a run on that day. Times have no zone."""
    at = pd.Timestamp(at or cutoff)
    project = hitherto.load(spec, tables=frames)
    past = {name: as_it_was(project.spec, name, frame, at) for name, frame in frames.items()}
    assert sum(map(len, past.values())) < sum(map(len, frames.values())), "there is no future to delete"
    then = hitherto.load(spec | {"complete_until": at.to_pydatetime()}, tables=past)

    def predictions(run):
        made = run.backtest().predictions
        made = made[made["as_of"].dt.tz_localize(None) == at]
        return made.sort_values(["model", *run.kind.label_id_columns], ignore_index=True)

    later, earlier = predictions(project), predictions(then)
    assert len(later) and np.isin("best", later["model"])
    assert project.kind.at(then.kind.cutoffs[-1]).features == then.kind.features
    pd.testing.assert_frame_equal(later, earlier, rtol=1e-9, atol=1e-12, check_categorical=False)
