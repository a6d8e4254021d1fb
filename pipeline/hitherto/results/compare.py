"""Several specs' backtests side by side, on the rows that they share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from hitherto.errors import InputError
from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.metrics import comparison
from hitherto.results.backtest import Results
from hitherto.results.ranking import of_model, ranks, top_of_lists
from hitherto.spec import Spec

_SAME_LABELS = "Scores can be compared only where the outcomes are the same."


@dataclass(frozen=True, eq=False)
class SpecComparison:
    """`best` of each spec against that of the first. A `spec` is a title: the project's name, or else its file's."""

    metric: str
    """The first spec's main metric."""
    metrics: pd.DataFrame
    """`cutoff`, `spec`, `metric`, `value` and `rows`, on the shared rows."""
    comparison: list[comparison.Comparison]
    rows: dict[str, int]
    """How many scored rows each spec has of its own."""
    shared_rows: int
    differences: pd.DataFrame
    """A line for each setting that differs, by its path, and a column for each spec. None is the default."""
    overlap: pd.DataFrame
    """For each `cutoff` and later `spec`: the `rows` of its list, the `first_rows` of the first's, and the `shared`."""

    def __repr__(self) -> str:
        verdicts = "; ".join(f"{each.model} against {each.against}: {each.verdict}" for each in self.comparison)
        return f"<SpecComparison of {self.metric} on {self.shared_rows:,} rows. {verdicts}>"


def refuse_other_questions(specs: Mapping[str, Spec]) -> None:
    """What can be told before any data is read."""
    (first, ours), *others = ((title, _question(spec)) for title, spec in specs.items())
    for title, theirs in others:
        for setting in ours:
            if ours[setting] != theirs[setting]:
                raise InputError(
                    f"{first} and {title} have different labels: {setting} is {ours[setting]} in one, and "
                    f"{theirs[setting]} in the other. {_SAME_LABELS}"
                )


def refuse_other_labels(kinds: Mapping[str, Kind]) -> None:
    """Labels are compared by value, before any model is fitted. So two ways to write one question are equal."""
    (first, ours), *others = kinds.items()
    for title, theirs in others:
        cutoffs = [cutoff for cutoff in ours.cutoffs if cutoff in theirs.cutoffs]
        both = pd.DataFrame()
        if cutoffs and ours.label_id_columns == theirs.label_id_columns:
            both = _known(ours, cutoffs).join(_known(theirs, cutoffs).add_suffix(" other"), how="inner")
        if both.empty:
            raise InputError(f"{first} and {title} share no labelled row. Give them the same entities and cutoffs.")
        differs = np.full(len(both), ours.target != theirs.target)
        for name in {"label", "observed"} & set(both) if ours.target == theirs.target else ():
            one, other = both[name], both[f"{name} other"]
            differs |= ~np.isclose(one, other) if one.dtype.kind == "f" else (one != other).to_numpy(bool)
        if differs.any():
            row = both[differs].iloc[0]
            settings = _differences({first: _labelling(ours.spec), title: _labelling(theirs.spec)}).index
            cause = f"They differ in {', '.join(settings)}." if len(settings) else "Their sources differ."
            raise InputError(
                f"{first} and {title} have different labels on {differs.sum():,} of {len(both):,} shared rows: "
                f"{', '.join(map(str, both.index[differs][0]))} has {row['label']} in one, and {row['label other']} "
                f"in the other. {cause} {_SAME_LABELS}"
            )


def compare_results(results: Mapping[str, Results]) -> SpecComparison:
    (first, ours), *others = results.items()
    scored = {title: of_model(each.scored, "best") for title, each in results.items()}
    shared = _shared(scored, ours.label_id_columns)
    if shared[first].empty:
        counts = ", ".join(f"{title} has {len(rows):,}" for title, rows in scored.items())
        raise InputError(f"the specs share no scored row ({counts}). Give them the same cutoffs.score_from.")

    lines = []
    for title, rows in shared.items():
        # The first spec's settings, such as top_k, score them all, unless they need outputs that a spec lacks.
        kind = (ours if set(shared[first]) <= set(rows) else results[title]).project_kind
        for key, own in rows.groupby("cutoff"):
            values = kind.metrics(own.drop(columns="cutoff").reset_index(drop=True))
            lines += [(key, title, metric, value, len(own)) for metric, value in values.items()]
    metrics = pd.DataFrame(lines, columns=["cutoff", "spec", "metric", "value", "rows"])
    specs = [each.project_kind.spec for each in results.values()]
    for spec in specs:  # Nothing is chosen on a final holdout.
        metrics, _ = comparison.split_holdout(metrics, spec)

    values = metrics[metrics["metric"] == ours.metric].pivot_table(index="cutoff", columns="spec", values="value")
    overlap = max(map(comparison.overlapping_cutoffs, specs))
    pairs = [values.reindex(columns=[title, first]).dropna() for title, _ in others]
    return SpecComparison(
        metric=ours.metric,
        metrics=metrics.reset_index(drop=True),
        comparison=[comparison.paired(both, "spec", ours.metric, overlap) for both in pairs if len(both)],
        rows={title: len(rows) for title, rows in scored.items()},
        shared_rows=len(shared[first]),
        differences=_differences({title: each.spec for title, each in results.items()}).drop("name", errors="ignore"),
        overlap=_overlap(results),
    )


def _question(spec: Spec) -> dict[str, str]:
    window = spec.label_window
    return {
        "entity": ", ".join(spec.entity),
        "predict.kind": spec.predict.kind,
        "the horizon": window.length.phrase if window else "",
        "predict.gap": window.gap.phrase if window and window.gap else "none",
    }


def _labelling(spec: Spec) -> dict[str, Any]:
    """The settings that labels are made from. A source may hold a password, and only paths are ever shown."""
    given, table = spec.as_given(), spec.origin(spec.predict.table)
    kept = {name: given.get(name) for name in ("predict", "population", "timezone", "complete_until")}
    return kept | {"tables": {table: given["tables"][table]}}


def _known(kind: Kind, cutoffs: list[pd.Timestamp]) -> pd.DataFrame:
    labels = kind.labels(stack([kind.rows(cutoff) for cutoff in cutoffs])).dropna(subset="label")
    return labels.set_axis(_index(labels, kind.label_id_columns)).filter(["label", "observed"])


def _index(rows: pd.DataFrame, ids: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[ids])


def _shared(frames: Mapping[str, pd.DataFrame], ids: list[str]) -> dict[str, pd.DataFrame]:
    """Each frame's rows that all the others have too."""
    indexes = {title: _index(rows, ["cutoff", *ids]) for title, rows in frames.items()}
    common = reduce(pd.Index.intersection, indexes.values())
    return {title: rows[indexes[title].isin(common)].reset_index(drop=True) for title, rows in frames.items()}


def _differences(settings: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """A section that only some of the specs have is one line."""

    def walk(path: str, values: list[Any]) -> dict[str, list[Any]]:
        if all(value == values[0] for value in values):
            return {}
        is_top = path.count(".") < 2 and any(isinstance(value, dict) for value in values)
        if not all(isinstance(value, dict) or (is_top and value is None) for value in values):
            return {path[1:]: values}
        sections = [value or {} for value in values]
        found = [walk(f"{path}.{key}", [each.get(key) for each in sections]) for key in reduce(dict.__or__, sections)]
        return reduce(dict.__or__, found, {})

    lines = walk("", list(settings.values()))
    return pd.DataFrame(list(lines.values()), pd.Index(lines, name="setting"), list(settings), dtype=object)


def _overlap(results: Mapping[str, Results]) -> pd.DataFrame:
    """The lists are those of `act` where every spec has it, or else each spec's top `top_k` of the shared rows."""
    (first, ours), *others = results.items()
    shared = _shared({title: _ranked(each) for title, each in results.items()}, ours.id_columns)
    lists = {title: top_of_lists(results[title].project_kind, rows) for title, rows in shared.items()}
    if all(each.decisions for each in results.values()):
        lists = {title: each.decisions.worth.lists for title, each in results.items() if each.decisions}
    lines = []
    for title, _ in others:
        both = _shared({name: lists[name] for name in (title, first)}, ours.id_columns)[first]
        counts = [rows["cutoff"].value_counts() for rows in (lists[title], lists[first], both)]
        lines += [(key, title, *(each.get(key, 0) for each in counts)) for key in shared[first]["cutoff"].unique()]
    return pd.DataFrame(lines, columns=["cutoff", "spec", "rows", "first_rows", "shared"])


def _ranked(results: Results) -> pd.DataFrame:
    """A line for each row that `best` predicted, with its `rank`."""
    kind, frames = results.project_kind, []
    for _, best in of_model(results.predictions, "best").groupby("cutoff"):
        rows = best[["cutoff", *kind.id_columns]].iloc[:: kind.labels_a_row]
        frames.append(rows.assign(rank=ranks(kind, best, rows["as_of"])))
    return stack(frames)
