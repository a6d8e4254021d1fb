"""The measured effect of acting: how the listed rows fared, beside those that were left alone at random."""

from dataclasses import dataclass

import pandas as pd

from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.metrics.comparison import CONFIDENCE
from hitherto.results import issued
from hitherto.results.actions import units
from hitherto.store import Store

_COLUMNS = ["cutoff", "prediction", "control", "control_share", "label", "weight"]


@dataclass(frozen=True)
class Effect:
    acted_rows: int
    control_rows: int
    acted_rate: float
    control_rate: float
    difference: float
    """`acted_rate` less `control_rate`. `low` and `high` are its 95% interval."""
    low: float
    high: float
    success: float | None
    """The share of cases that acting prevented. None while the control group has had no case."""


def listed_outcomes(store: Store, kind: Kind) -> pd.DataFrame:
    """Each unit as it was first listed in `issued/`, with its outcome, where that has closed since."""
    lists = issued.read_all(store, issued.question_of(kind.spec.as_given()), issued.ACTIONS) if kind.spec.act else []
    keys = {f"{cutoff:%Y-%m-%d}" for cutoff in kind.cutoffs}
    read = [*kind.id_columns, "prediction", "control", "control_share", "complete_until"]
    frames = [rows[read].assign(cutoff=key) for key, rows in lists if key in keys and {*read} <= set(rows)]
    nothing = pd.DataFrame(columns=[*kind.id_columns, *_COLUMNS]).astype({"control": bool})
    if not sum(map(len, frames)):
        return nothing
    listed = stack(frames)
    listed = listed[~units(kind, listed).duplicated()].reset_index(drop=True)
    rows = listed[kind.id_columns]
    if kind.spec.row_table:
        # An event keeps its label under its own `as_of`, even if it was listed ahead of that.
        names, events = list(units(kind, listed)), kind.occurrences.events
        rows = events.merge(listed[names].reset_index(), on=names).set_index("index")
    labels = kind.labels(rows).dropna(subset="label")
    labels = labels[labels["label_known_at"] > listed["complete_until"].loc[labels.index]]
    # Acting may change who is censored, so each group makes up for its own.
    groups = labels.groupby([listed["cutoff"], listed["control"]])
    outcomes = [kind.plain(group)[["label", "weight"]] for _, group in groups]
    if not outcomes:
        return nothing
    listed = listed.join(pd.concat(outcomes).astype(float), how="inner")
    return listed.loc[listed["weight"] > 0, [*kind.id_columns, *_COLUMNS]].reset_index(drop=True)


def measure_effect(outcomes: pd.DataFrame) -> Effect | None:
    """Newcombe's score interval, which holds for the few rows that a control group has. None without both groups."""
    drawn = outcomes[outcomes["control_share"] > 0]
    if drawn["control"].nunique() < 2:
        return None
    from statsmodels.stats.proportion import confint_proportions_2indep

    # Where `act.control` has changed, these weights give both groups the same mix of lists.
    share = drawn["control_share"]
    drawn = drawn.assign(weight=drawn["weight"] * (1 - share).where(drawn["control"], share))
    acted, control = drawn[~drawn["control"]], drawn[drawn["control"]]
    (acted_rate, acted_size), (control_rate, control_size) = rate_and_size(acted), rate_and_size(control)
    low, high = confint_proportions_2indep(
        acted_rate * acted_size,
        acted_size,
        control_rate * control_size,
        control_size,
        method="newcomb",
        alpha=1 - CONFIDENCE,
    )
    success = 1 - acted_rate / control_rate if control_rate else None
    difference = acted_rate - control_rate
    return Effect(len(acted), len(control), acted_rate, control_rate, difference, float(low), float(high), success)


def rate_and_size(outcomes: pd.DataFrame) -> tuple[float, float]:
    """The weighted share of cases, and Kish's effective number of rows."""
    weights = outcomes["weight"].to_numpy(float)
    rate = outcomes["label"].to_numpy(float) @ weights / weights.sum()
    return float(min(rate, 1)), float(weights.sum() ** 2 / (weights @ weights))
