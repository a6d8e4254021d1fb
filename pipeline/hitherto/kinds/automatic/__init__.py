"""Features derived from the declared tables with no help, chosen from what was visible at a cutoff."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.features.compute import compute
from hitherto.kinds.automatic.candidates import candidates
from hitherto.kinds.automatic.forward import ForwardTest
from hitherto.kinds.automatic.ranking import most_useful
from hitherto.kinds.automatic.sample import sample_of
from hitherto.spec.features import Feature, inputs_of
from hitherto.spec.rows import row_times
from hitherto.spec.shown import shown_input

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

CANDIDATES_A_PLACE = 5


def choose_features(kind: "Kind", at: pd.Timestamp) -> dict[str, Feature]:
    """The candidates that fit the budget, without the constant and the duplicate."""
    assert kind.spec.automatic
    past = type(kind)(kind.history.before(at))
    (rows, outcomes), budget = sample_of(past), kind.spec.automatic.budget
    taken, given = {*kind.spec.features, *kind.id_columns, *kind.spec.given}, {*row_times(kind.spec), *kind.spec.given}

    tried: dict[str, Feature] = {}
    for name, feature in candidates(past).items():
        if (
            name not in taken
            and len(tried) < CANDIDATES_A_PLACE * budget
            and set(inputs_of(feature)) <= {*given, *tried}
            and not shown_input(past.spec, feature)
        ):
            tried[name] = feature
    values = compute(past.history, tried, rows).values

    distinct: dict[str, Feature] = {}
    seen: set[bytes] = set()
    for name, feature in tried.items():
        signature = _signature(values[name])
        is_new = signature not in seen and values[name].nunique(dropna=False) > 1
        if (is_new or rows.empty) and set(inputs_of(feature)) <= {*given, *distinct}:
            distinct[name] = feature
            seen.add(signature)
    if rows.empty or not distinct:
        return dict(list(distinct.items())[:budget])
    return most_useful(distinct, ForwardTest(values[list(distinct)], outcomes), budget)


def _signature(values: pd.Series) -> bytes:
    """Equal for two columns that put the rows in the same order, and so tell a model the same thing."""
    if pd.api.types.is_numeric_dtype(values):
        return pd.factorize(values.astype(np.float32), sort=True)[0].tobytes()
    return b"names" + pd.factorize(values)[0].tobytes()
