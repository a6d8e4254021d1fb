"""Features derived from the declared tables with no help, chosen from what was visible at `score_from`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hitherto.features.compute import compute
from hitherto.frames import stack
from hitherto.kinds.automatic.candidates import candidates
from hitherto.kinds.automatic.ranking import most_useful
from hitherto.spec.features import Feature, inputs_of

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

SAMPLED_CUTOFFS = 6
SAMPLED_ROWS = 5_000
CANDIDATES_A_PLACE = 5


def choose_features(kind: "Kind") -> dict[str, Feature]:
    """The candidates that fit the budget, without the constant and the duplicate."""
    assert kind.spec.automatic
    past = type(kind)(kind.history.before(kind.chosen_at))
    rows, budget = _sample(past), kind.spec.automatic.budget
    taken, given = {*kind.spec.features, *kind.id_columns, *kind.spec.given}, {"as_of", *kind.spec.given}

    tried: dict[str, Feature] = {}
    for name, feature in candidates(past).items():
        if (
            name not in taken
            and len(tried) < CANDIDATES_A_PLACE * budget
            and set(inputs_of(feature)) <= {*given, *tried}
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
    # A censored label measures the distance to the cutoff, so it cannot rank them.
    if len(distinct) <= budget or kind.is_censored:
        return dict(list(distinct.items())[:budget])
    return most_useful(distinct, values, past.labels(rows, past.history.complete_until)["label"], budget)


def _sample(past: "Kind") -> pd.DataFrame:
    """Rows like those that the first model learns from and predicts."""
    now, history = past.history.complete_until, past.spec.training.history
    if past.spec.row_table:
        return past.rows_before(now).tail(SAMPLED_ROWS)
    cutoffs = [each for each in past.cutoffs if not history or each >= past.calendar.after(now, -history)]
    cutoffs = cutoffs or past.cutoffs[-1:]
    spread = np.unique(np.linspace(0, len(cutoffs) - 1, SAMPLED_CUTOFFS).round().astype(int))
    rows = stack([past.rows(cutoffs[index]) for index in spread])
    return rows.sample(min(len(rows), SAMPLED_ROWS), random_state=0)


def _signature(values: pd.Series) -> bytes:
    """Equal for two columns that put the rows in the same order, and so tell a model the same thing."""
    if pd.api.types.is_numeric_dtype(values):
        return pd.factorize(values.astype(np.float32), sort=True)[0].tobytes()
    return b"names" + pd.factorize(values)[0].tobytes()
