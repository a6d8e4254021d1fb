"""Finds columns that give the label away by themselves, in the training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.inputs import columns_behind
from hitherto.kinds.base import Kind
from hitherto.spec.links import Field, column_named

ROWS_A_CLASS = 2_000
MIN_EXAMPLES = 20
NEARLY_PERFECT = 0.99


def near_perfect_columns(kind: Kind, features: pd.DataFrame, cutoff: pd.Timestamp) -> Iterator[tuple[Field, str]]:
    """Columns that alone predict the label. The target's own past may, and so may dates."""
    spec, suspects = kind.spec, {}
    for name in (name for name in features if name in kind.features or name in spec.given):
        fields = [field for field in sorted(columns_behind(spec, kind.features, name)) if _could_leak(kind, field)]
        if fields and not isinstance(features[name].dtype, pd.DatetimeTZDtype):
            suspects[name] = fields[0]
    if "near_perfect" in kind.entry.skips or not suspects:
        return

    labels = kind.labels(features, cutoff).reset_index(drop=True)
    label, target = kind.plain(labels.dropna(subset="label")).query("weight > 0")["label"], kind.plain_target
    label = label.sample(frac=1, random_state=0)
    label = label.head(2 * ROWS_A_CLASS) if target == "number" else label.groupby(label).head(ROWS_A_CLASS)
    rows = features.iloc[label.index].reset_index(drop=True)
    halves = rows.groupby(spec.entity).ngroup().to_numpy() % 2
    if target == "number":
        outcomes = [label.to_numpy()]
    else:
        outcomes = [(label == each).to_numpy() * 1.0 for each in label.value_counts().index[:5]]
    # A few entities that fail or leave are many rows, but too few examples to tell a leak from a strong signal.
    outcomes = [each for each in outcomes if _examples(rows[spec.entity], each) >= MIN_EXAMPLES]
    outcomes = outcomes[:1] if target != "multiclass" else outcomes

    found = set()
    for name, field in suspects.items() if outcomes else ():
        strength = np.mean([_strength(rows[name], outcome, halves) for outcome in outcomes])
        if strength >= NEARLY_PERFECT and field not in found:
            found.add(field)
            row, closes = rows.iloc[0], labels["label_known_at"][label.index[0]]
            who = ", ".join(f"{part} {row[part]}" for part in spec.entity)
            measure = "rank correlation" if target == "number" else "AUC"
            message = (
                f'{field} alone predicts the label almost perfectly, through "{name}" ({measure} {strength:.3f}): '
                f"{who} has {row[name]} at {row['as_of']:%Y-%m-%d}, and its label closes at {closes:%Y-%m-%d}. If the "
                "column is overwritten later, declare when it is `known`, or remove it. If not, say `vouched: true`."
            )
            yield field, message


def _could_leak(kind: Kind, field: Field) -> bool:
    declared = column_named(kind.spec, *field)
    is_exempt = declared.vouched or declared.known or declared.is_date or field.column in kind.spec.entity
    return not is_exempt and str(field) != kind.spec.predict.of


def _examples(entities: pd.DataFrame, outcome: NDArray) -> int:
    """The number of entities on the scarcer side of the outcome's median."""
    high = outcome > np.median(outcome) if (outcome > np.median(outcome)).any() else outcome >= np.median(outcome)
    return min(len(entities[side].drop_duplicates()) for side in (high, ~high))


def _strength(values: pd.Series, outcome: NDArray, halves: NDArray) -> float:
    """The AUC or rank correlation of one feature. A category scores by its mean outcome among the other entities."""
    if not pd.api.types.is_numeric_dtype(values):
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        means = [pd.Series(outcome[halves != half]).groupby(codes[halves != half]).mean() for half in (0, 1)]
        values = pd.Series(np.where(halves == 0, *(each.reindex(codes, fill_value=outcome.mean()) for each in means)))
    truth, best = pd.Series(outcome).rank().to_numpy(), 0.0
    for missing_goes in ("top", "bottom") if values.hasnans else ("top",):
        ranks = values.rank(na_option=missing_goes).to_numpy()
        if np.isin(outcome, (0, 1)).all():
            best = max(best, 0.5 + abs(ranks[outcome == 1].mean() - ranks[outcome == 0].mean()) / len(ranks))
        elif ranks.std() > 0:
            best = max(best, abs(np.corrcoef(ranks, truth)[0, 1]))
    return best
