"""What the list of actions would have been worth at each cutoff of the backtest, beside simpler lists."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitherto.catalog.models import rule_titles
from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.metrics.comparison import overlapping_cutoffs, paired_test
from hitherto.results.actions import Floats, Places, Stakes
from hitherto.results.ranking import beside_labels, capacity, lists_in, of_model
from hitherto.spec.act import Act

EVERYONE, NOBODY = "everyone", "nobody"
CURVE_STEPS = 50
_WORTH = ["cutoff", "list", "rows", "cases", "expected", "gain"]


@dataclass(frozen=True)
class Partition:
    key: str
    features: pd.DataFrame
    predictions: pd.DataFrame
    labels: pd.DataFrame | None


@dataclass(frozen=True)
class Lead:
    """What the list of `best` gained beyond the best of the others, at the average cutoff, with a 95% interval."""

    against: str
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Worth:
    lists: pd.DataFrame
    """`cutoff`, the ids and the expected `gain` of the rows that `best` would have listed, with no control group."""
    by_cutoff: pd.DataFrame
    """For each `cutoff` and `list`: its `rows` with an outcome, their `cases`, and the `expected` and real `gain`."""
    curve: pd.DataFrame
    """For each `list` and `capacity`: the mean `gain` of a cutoff."""
    lead: Lead | None
    """None where too few cutoffs are independent for a test."""


def backtest_worth(kind: Kind, act: Act, partitions: Iterable[Partition], most_rows: int) -> Worth:
    """Each list is made from its day's predictions and features. Outcomes only say what it then earned."""
    capacities = _capacities(kind.spec.training.top_k, most_rows)
    lists, lines, curves = [], [], []
    for key, features, chances, cases in _lists(kind, act, partitions):
        stakes, size = Stakes.of(kind, act, features), len(features)
        orders = {name: stakes.worth_acting_on(chance) for name, chance in chances.items()}
        chosen = {name: order[: capacity(kind, size)] for name, order in orders.items()}
        expected = {name: stakes.gain(chance) for name, chance in chances.items()}
        ids = features[kind.id_columns].iloc[chosen["best"]]
        lists.append(ids.assign(cutoff=key, gain=expected["best"][chosen["best"]]))
        known = ~np.isnan(cases)
        if known.mean() < 0.5:  # Until then, a list cannot be compared with those of other cutoffs.
            continue
        earned = np.where(known, stakes.gain(cases), 0)
        for name, places in (chosen | {EVERYONE: np.flatnonzero(stakes.allowed), NOBODY: chosen["best"][:0]}).items():
            own = places[known[places]]
            hoped = expected.get(name, expected["best"])[own].sum()
            lines.append((key, name, len(own), cases[own].sum(), hoped, earned[own].sum()))
        sizes = np.maximum(np.round(capacities * size), 1) if kind.spec.training.top_k < 1 else capacities
        for name, order in orders.items():
            curves.append(pd.DataFrame({"list": name, "capacity": capacities, "gain": _totals(earned, order, sizes)}))

    by_cutoff = pd.DataFrame(lines, columns=_WORTH).groupby(_WORTH[:2], sort=False, as_index=False).sum()
    curve = pd.DataFrame(columns=["list", "capacity", "gain"])
    if curves:
        totals = pd.concat(curves).groupby(["list", "capacity"], sort=False)["gain"].sum()
        curve = (totals / by_cutoff["cutoff"].nunique()).reset_index()
    columns = ["cutoff", *kind.id_columns, "gain"]
    listed = stack(lists)[columns] if lists else pd.DataFrame(columns=columns)
    return Worth(listed, by_cutoff, curve, _lead(kind, by_cutoff) if lines else None)


def _lead(kind: Kind, by_cutoff: pd.DataFrame) -> Lead | None:
    """Acting on everyone is no rival, since it is beyond the capacity."""
    gains = by_cutoff.pivot_table(index="cutoff", columns="list", values="gain")
    against = str(gains.drop(columns=["best", EVERYONE]).mean().idxmax())
    gaps = (gains["best"] - gains[against]).dropna().to_numpy()
    test = paired_test(gaps, overlapping_cutoffs(kind.spec))
    return Lead(against, float(gaps.mean()), *test[:2]) if test else None


def _lists(
    kind: Kind, act: Act, partitions: Iterable[Partition]
) -> Iterator[tuple[str, pd.DataFrame, dict[str, Floats], Floats]]:
    """For the rows that are ranked together: their cutoff and features, each model's chances, and their outcomes."""
    for each in partitions:
        if not act.names <= set(each.features):  # An automatic feature that had not been chosen yet.
            continue
        models = {name: of_model(each.predictions, name) for name in ("best", *rule_titles(kind.spec))}
        chances = {name: rows[kind.score_column].to_numpy(float) for name, rows in models.items() if len(rows)}
        features = each.features[[name for name in each.features if name in (*kind.id_columns, *act.names)]]
        for places in lists_in(kind, features):
            cases = np.full(len(places), np.nan)
            if each.labels is not None:
                cases = _cases(kind, models["best"].iloc[places], each.labels.iloc[places])
            yield each.key, features.iloc[places], {name: own[places] for name, own in chances.items()}, cases


def _cases(kind: Kind, predictions: pd.DataFrame, labels: pd.DataFrame) -> Floats:
    """1 or 0, and NaN where it is not known. Where some rows are censored, a case also counts for its share of them."""
    cases = np.full(len(predictions), np.nan)
    known = beside_labels(kind, predictions.assign(_place=np.arange(len(cases))), labels)
    if len(known) and (plain := kind.plain(known))["weight"].any():
        cases[plain["_place"]] = plain["label"].to_numpy(float) * plain["weight"]
    return cases


def _capacities(top_k: float, most_rows: int) -> Floats:
    """Shares or counts, as `top_k` is, with finer steps up to twice its size."""
    most = 1 if top_k < 1 else most_rows
    steps = np.concatenate([np.linspace(0, end, CURVE_STEPS + 1)[1:] for end in (min(2 * top_k, most), most)])
    return np.union1d(steps.round(6) if top_k < 1 else np.ceil(steps), [top_k])


def _totals(earned: Floats, order: Places, sizes: Floats) -> Floats:
    return np.append(0, np.cumsum(earned[order]))[np.minimum(np.round(sizes).astype(int), len(order))]
