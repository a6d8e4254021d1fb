"""Whom to act on: the rows that are worth the cost, in order of expected gain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError, blaming, suggest
from hitherto.expr.evaluate import evaluate_on
from hitherto.features.query import QueryRows
from hitherto.kinds.base import Kind
from hitherto.kinds.occurrences import Occurrences
from hitherto.results.ranking import capacity
from hitherto.spec.act import Act
from hitherto.spec.links import Field
from hitherto.spec.rows import event_time
from hitherto.spec.shown import shown_field
from hitherto.store import digest

Floats = NDArray[np.float64]
Places = NDArray[np.intp]


@dataclass(frozen=True)
class Stakes:
    """What acting on each of some rows stands to win and to cost."""

    value: Floats
    cost: Floats
    success: float
    allowed: NDArray[np.bool_]
    """`skip` does not match, and the value and the cost are known."""

    @classmethod
    def of(cls, kind: Kind, act: Act, features: pd.DataFrame) -> "Stakes":
        found = {"skip": np.zeros(len(features))}
        for setting, expression in act.expressions.items():
            with blaming(setting, "act"):
                for name in set(expression.names) - set(features):
                    raise InputError(f'there is no feature "{name}". {suggest(name, features.columns)}')
                found[setting] = evaluate_on(features, expression, kind.calendar)
        allowed = ~(np.abs(found["skip"]) > 0) & np.isfinite(found["value"]) & np.isfinite(found["cost"])
        return cls(found["value"], found["cost"], act.success, allowed)

    def gain(self, chance: Floats) -> Floats:
        return chance * self.value * self.success - self.cost

    def worth_acting_on(self, chance: Floats) -> Places:
        """The rows with a gain, the largest first."""
        gain = self.gain(chance)
        places = np.flatnonzero(self.allowed & (gain > 0))
        return places[np.argsort(-gain[places], kind="stable")]


def check_act(kind: Kind) -> None:
    """What only the kind and its features can tell, before any model is fitted."""
    if not (act := kind.spec.act):
        return
    if kind.plain_target != "binary":
        raise InputError(
            "act: a list of actions needs the chance of a yes or no, and this question has another kind of answer. "
            'Ask one, such as a window with `is: "value > 100"`, or remove `act`.'
        )
    if filled := [rows for rows in map(kind.rows, kind.cutoffs) if len(rows)]:
        Stakes.of(kind, act, kind.with_features(filled[-1].head(1)))


def action_list(kind: Kind, act: Act, features: pd.DataFrame, ranked: pd.DataFrame) -> pd.DataFrame:
    """What `actions.csv` holds. `ranked` has the predictions of `best` for `features`, in their order.

    Where a cutoff has several points, the list is that of the newest.
    """
    if not kind.spec.row_table:
        is_newest = (features["as_of"] == features["as_of"].max()).to_numpy()
        features, ranked = features[is_newest], ranked[is_newest]
    stakes, chance = Stakes.of(kind, act, features), ranked[kind.score_column].to_numpy(float)
    places, control = choose(kind, act, features, stakes.worth_acting_on(chance))
    rows = features.iloc[places].reset_index(drop=True)
    listed = rows[kind.id_columns].assign(
        prediction=chance[places], value=stakes.value[places], gain=stakes.gain(chance)[places], control=control
    )
    listed.insert(0, "rank", np.arange(1, len(listed) + 1))
    for name in act.show:
        field = shown_field(kind.spec, name)
        heading = name.rpartition(".")[2]
        while heading in (*listed, "reasons"):
            heading = f"{field.table if field else 'feature'}_{heading}"
        listed[heading] = (_as_it_stood(kind, rows, field) if field else rows[name]).array
    return listed.assign(reasons=ranked["reasons"].array.take(places))


def units(kind: Kind, rows: pd.DataFrame) -> pd.DataFrame:
    """What is acted on or left alone as one: an event, or an entity throughout a cutoff's span.

    So the daily lists of one cutoff agree on who is in the control group.
    """
    if event_time(kind.spec):
        return rows[kind.id_columns].drop(columns="as_of")
    if kind.spec.row_table:
        return rows[kind.id_columns]
    cutoffs = pd.DatetimeIndex(kind.cutoffs)
    return rows[kind.id_columns].assign(as_of=cutoffs[cutoffs.searchsorted(rows["as_of"], "right") - 1].array)


def choose(kind: Kind, act: Act, rows: pd.DataFrame, candidates: Places) -> tuple[Places, NDArray[np.bool_]]:
    """The candidates that are listed, and which of them are left alone. It goes down them until the capacity is used.

    A draw is a hash of the project's name and the row's unit. Whether a row makes the list never depends on its own
    draw, so the control group is a fair sample of the list.
    """
    free, control = capacity(kind, len(rows)), list[bool]()
    if not act.control:
        return candidates[:free], np.zeros(len(candidates[:free]), bool)
    for unit in units(kind, rows).iloc[candidates].itertuples(index=False):
        if not free:
            break
        control.append(int(digest([kind.spec.name, *unit])[:8], 16) < act.control * 16**8)
        free -= not control[-1]
    return candidates[: len(control)], np.array(control, bool)


def _as_it_stood(kind: Kind, rows: pd.DataFrame, field: Field) -> pd.Series:
    if field.table != kind.spec.row_table:
        return QueryRows(kind.history, rows).latest(field).apply("last")
    if event_time(kind.spec) and len(rows):
        return Occurrences(kind.history, kind.calendar.instant(rows["as_of"].max())).own_values(rows, field.column)
    return kind.occurrences.own_values(rows, field.column)
