"""The list of features, which depends on the data where it has pivots or automatic features.

It is made at the first model, and again at a later fit where the data has grown enough to change it. Each list comes
from what was visible at its own cutoff, so a run on that day would have made the same.
"""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.inputs import columns_behind
from hitherto.features.pivots import pivoted
from hitherto.history import History
from hitherto.spec.dependencies import behind
from hitherto.spec.features import Aggregate, Encoded, Feature, with_inputs
from hitherto.spec.links import entity_link, group_of
from hitherto.time.calendar import Instants

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

Features = dict[str, Feature]

FROM_THE_START = pd.Timestamp(0, tz="UTC")
"""Names the one list of a spec whose features do not depend on the data."""
GROWTH = 2
MIN_NEW_VALUES = 30


def feature_lists(kind: "Kind") -> dict[pd.Timestamp, Features]:
    """Each list, by the cutoff from which it serves. The first also serves the cutoffs before its own."""
    # What the spec reads by name, as an encoder or a rule may, has to stay.
    named = set(re.findall(r"\w+", kind.spec.model_dump_json(exclude={"tables"}, exclude_defaults=True)))
    lists: dict[pd.Timestamp, Features] = {}
    previous: Features = {}
    for cutoff in choosing_cutoffs(kind):
        features = _features_at(kind, cutoff)
        lost = [name for name in previous if name in named and name not in features]
        features |= {name: each for name, each in with_inputs(previous, lost).items() if name not in features}
        if not lists or features != previous:
            lists[cutoff] = previous = features
    return lists


def choosing_cutoffs(kind: "Kind") -> list[pd.Timestamp]:
    """The first model's, and each fit at which the cutoffs or any column's values have doubled since the last choice.

    Doubling keeps the choices few, and all the work of redoing training rows within a small multiple of doing it once.
    """
    has_pivot = any(isinstance(each, Aggregate) and each.pivot for each in kind.spec.features.values())
    if not (kind.spec.automatic or has_pivot):
        return [FROM_THE_START]
    first = min(kind.score_from, kind.history.complete_until)
    fits = [cutoff for cutoff in kind.cutoffs if cutoff > first and kind.schedule.fit_cutoff(cutoff) == cutoff]
    if not fits:
        return [first]
    cutoffs = [first, *fits]
    instants = kind.calendar.instants(cutoffs)
    ages = np.searchsorted(kind.calendar.instants(kind.cutoffs), instants)
    counts, chosen = _values_known(kind.history, instants), [0]
    for place in range(1, len(cutoffs)):
        then, now = counts[chosen[-1]], counts[place]
        has_grown = (now >= np.maximum(GROWTH * then, then + MIN_NEW_VALUES)).any()
        if has_grown or ages[place] >= GROWTH * ages[chosen[-1]]:
            chosen.append(place)
    return [cutoffs[place] for place in chosen]


def unused_tables(kind: "Kind") -> list[str]:
    """A note for each table that was left to the automatic features, and that nothing reads."""
    spec, at = kind.spec, kind.chosen_at
    if not spec.automatic or kind.entry.has_own_inputs:
        return []
    used = {spec.predict.table, spec.row_table, spec.exits and spec.exits.table, spec.population and spec.population.of}
    for name, feature in kind.features.items():
        used |= {field.table for field in columns_behind(spec, kind.features, name)}
        if isinstance(feature, Aggregate):
            group = group_of(spec, feature)
            used |= {feature.table, group and group.table}
    used |= {spec.tables[name].parent for name in used if name}
    used |= {step for step in behind(spec, *(name for name in spec.tables if name in used)) if isinstance(step, str)}
    notes = []
    for name in (name for name in spec.tables if name not in used):
        if not (kind.history.tables[name].known < kind.calendar.instant(at)).any():
            why = f"it had no rows when they were last chosen, at {at:%Y-%m-%d}"
        elif entity_link(spec, name):
            why = "its columns are constant, repeat others, or help less than those that fill `auto_features.budget`"
        else:
            why = "it has no column of the entity, and no link to it gives any. Point to it with `to`, or add a feature"
        notes.append(f'No automatic feature reads "{name}": {why}.')
    return notes


def _values_known(history: History, instants: Instants) -> NDArray[np.int64]:
    """How many values were known before each instant: a line an instant, and a column for each of every table's."""
    counts = []
    for table in history.tables.values():
        arrived = np.searchsorted(instants, table.known, "right")
        for name, values in table.frame.items():
            own = arrived
            if name in table.revealed:
                own = np.maximum(arrived, np.searchsorted(instants, table.revealed[name], "right"))
            counts.append(np.bincount(own[values.notna().to_numpy()], minlength=len(instants))[: len(instants)])
    return np.cumsum(counts, axis=1).T


def _features_at(kind: "Kind", cutoff: pd.Timestamp) -> Features:
    spec = kind.spec
    features: Features = {}
    for name, feature in spec.features.items():
        if isinstance(feature, Aggregate) and feature.pivot:
            spread = pivoted(kind.history, name, feature, cutoff)
            features |= {name: each for name, each in spread.items() if name not in spec.features}
            continue
        if isinstance(feature, Encoded):
            columns = [each for each in feature.of if each.partition(".")[0] in spec.tables and "." in each]
            features |= {column: Aggregate(of=column, agg="last") for column in columns}
        features[name] = feature
    if spec.automatic:
        taken = {*features, *kind.id_columns, *spec.given}
        features |= {name: each for name, each in kind.automatic_features(cutoff).items() if name not in taken}
    return features
