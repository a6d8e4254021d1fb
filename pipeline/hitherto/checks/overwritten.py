"""Finds columns that were filled in or overwritten after their row's time, which no timestamp can show."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.inputs import columns_behind
from hitherto.history import History
from hitherto.spec.links import Field, column_named, entity_link
from hitherto.time.calendar import ALWAYS, NEVER, Instants
from hitherto.time.table import Table
from hitherto.verdict import Verdict

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

CHECK = "overwritten_columns"
SAMPLE = 50_000
ROWS_A_CLASS = 2_000
MIN_EXAMPLES = 20
BY_CHANCE = 1e-6
# A column follows a date where its neighbours in that order differ by this share of what they do in a random order,
# and by a fraction of what they do in the order of any date that is already known.
ROUGHNESS = 0.05
BEYOND_KNOWN_DATES = 0.25
NEARLY_PERFECT = 0.99


def overwritten_columns(kind: "Kind", training_features: pd.DataFrame, cutoff: pd.Timestamp) -> Verdict:
    findings = kind.history.once(CHECK, lambda: suspect_columns(kind.history)) or dict(
        _near_perfect(kind, training_features, cutoff)
    )
    if not findings:
        return Verdict(CHECK, True, "No column follows a later date in its row, or gives the label away by itself.")
    return Verdict(CHECK, False, "\n".join(findings.values()), evidence={"columns": list(map(str, findings))})


def suspect_columns(history: History) -> dict[Field, str]:
    """Each column that betrays a later date in its own row, with the evidence and the fix."""
    findings = {}
    for name, table in history.tables.items():
        dates = [date for date in table.last_instants if table.spec.hidden_with(date) == date]
        if dates and len(table) > SAMPLE:
            table = table.take(np.random.default_rng(0).choice(len(table), SAMPLE, replace=False))
        for column in table.frame if dates else ():
            declared = table.spec.columns[column]
            is_structural = column in (*history.spec.entity, *table.spec.key, table.spec.deleted)
            if declared.is_date or declared.known or declared.vouched or declared.sensitive or is_structural:
                continue
            for date in dates:
                if how := _leaks_date(table, column, date):
                    findings[Field(name, column)] = (
                        f"{name}.{column} {how} {date}, which lies after the row's own time: "
                        f"{_example(history, table, column, date)}. Declare it `known: {date}`, or `vouched: true` if "
                        "it really is known with its row."
                    )
                    break
    return findings


def _leaks_date(table: Table, column: str, date: str) -> str | None:
    values, later = table.frame[column], table.last_instants[date]
    # A revision that brings the date along with the value hides nothing.
    pending = table.revealed[date] > table.known
    values, later = values[pending], later[pending]
    filled, dated = values.notna().to_numpy(), later < NEVER
    if not dated.any() or not filled.any():
        return None
    known = [
        times[pending]
        for name, times in (table.last_instants | {"": table.at}).items()
        if name not in table.revealed and times[0] > ALWAYS
    ]
    for side, how in ((dated, "is filled only where there is a"), (~dated, "is filled only where there is no")):
        by_chance = side.mean() ** filled.sum()
        if side[filled].all() and by_chance < BY_CHANCE and _unexplained(filled * 1.0, side * 1.0, known):
            return how

    is_number = table.spec.columns[column].type == "number"
    numbers = values.rank().to_numpy() if is_number else pd.factorize(values, use_na_sentinel=False)[0] * 1.0
    if values.nunique() <= MIN_EXAMPLES and _follows(dated * 1.0, np.nan_to_num(numbers, nan=-1), known, False, True):
        return "tells whether there is a"
    both = dated & filled
    for start in (np.zeros_like(later), *known):
        gaps = (later - start)[both]
        if _follows(numbers[both], gaps, [times[both] for times in known], is_number):
            return "can be computed from"
    return None


def _unexplained(filled: NDArray, side: NDArray, known: list[Instants]) -> bool:
    """Whether being filled is more than a matter of time, as it is for a column that was added or dropped one day."""
    return all(_roughness(filled, times, False) > ROUGHNESS for times in known) or bool((filled == side).all())


def _follows(values: NDArray, order: NDArray, known: list[Instants], is_number: bool, grouped: bool = False) -> bool:
    """Whether the values are a function of `order`, and not simply of a date that is known anyway."""
    if len(values) - np.unique(values, return_counts=True)[1].max(initial=0) < MIN_EXAMPLES:
        return False
    roughness = _roughness(values, order, is_number, grouped)
    return roughness < ROUGHNESS and all(
        roughness < BEYOND_KNOWN_DATES * _roughness(values, times, is_number) for times in known
    )


def _roughness(values: NDArray, order: NDArray, is_number: bool, grouped: bool = False) -> float:
    """How much neighbours differ in this order, as a share of how much they do in a random one."""
    shuffled = np.random.default_rng(0).permutation(len(values))
    ranking = shuffled[np.argsort(order[shuffled], kind="stable")]
    steps, random_steps = np.abs(np.diff(values[ranking])), np.abs(np.diff(values[shuffled]))
    if grouped:
        steps = steps[np.diff(order[ranking]) == 0]
    if not is_number:
        steps, random_steps = steps > 0, random_steps > 0
    return float(steps.sum() / random_steps.sum()) if random_steps.any() else 1.0


def _example(history: History, table: Table, column: str, date: str) -> str:
    rows = table.frame[(table.revealed[date] > table.known) & table.frame[date].notna()]
    row = rows.iloc[int(rows[column].notna().argmax())]
    who = ", ".join(f"{part} {row[part]}" for part in entity_link(history.spec, table.name) if part in row) or "a row"
    when = f" from {row[table.spec.time]:%Y-%m-%d}" if table.spec.time in row else ""
    return f'{who} shows "{row[column]}"{when}, and its {date} is {row[date]:%Y-%m-%d}'


def _near_perfect(kind: "Kind", features: pd.DataFrame, cutoff: pd.Timestamp) -> Iterator[tuple[Field, str]]:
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


def _could_leak(kind: "Kind", field: Field) -> bool:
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
