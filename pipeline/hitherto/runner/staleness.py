"""Looks at the data, and works out what each partition has to be made from."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from hitherto.checks.expectations.ranges import EARLIER_PERIODS
from hitherto.checks.label_feed import feed_verdict
from hitherto.clean import fingerprint
from hitherto.dataset import Dataset
from hitherto.errors import InputError
from hitherto.kinds.base import Kind
from hitherto.kinds.feature_lists import unused_tables
from hitherto.results.actions import check_act
from hitherto.results.coverage import coverage_notes, waiting
from hitherto.runner import versions
from hitherto.runner.graph import BuildGraph
from hitherto.store import digest
from hitherto.store.formats import frame_digest
from hitherto.time.calendar import ALWAYS

MAX_VALUES = 2_000_000_000
"""Rows x features, in one cutoff or in one model's training rows: 16 GB of numbers."""

MAX_POINT_ROWS = 50_000_000
"""Rows in all cutoffs together, where `points` are less than a day apart. A run holds them all at once."""
MAX_POINT_ROWS_A_CUTOFF = 10_000_000

Inputs = dict[str, dict[str, dict[str, str]]]


class _Cutoff(NamedTuple):
    rows: int
    rows_digest: str
    labels_digest: str
    last_as_of: pd.Timestamp
    last_label: pd.Timestamp


def key_of(cutoff: pd.Timestamp) -> str:
    return f"{cutoff:%Y-%m-%d}"


def build_graph(project: Dataset, token: str, own_code: dict[str, str]) -> BuildGraph:
    kind = project.kind
    cutoffs = {key_of(cutoff): cutoff for cutoff in kind.cutoffs}
    keys, times = list(cutoffs), list(cutoffs.values())
    _refuse_too_many_points(kind)
    check_act(kind)
    fitted_at = {
        key: key_of(kind.schedule.fit_cutoff(time)) for key, time in cutoffs.items() if time >= kind.score_from
    }
    trains_from = {
        key: keys[max(bisect_right(times, kind.schedule.earliest_as_of(cutoffs[key]) or times[0]) - 1, 0)]
        for key in fitted_at.values()
    }
    found = {key: _look_at(kind, time) for key, time in cutoffs.items()}

    def holding(time: pd.Timestamp) -> str:
        return keys[min(bisect_left(times, time), len(keys) - 1)]

    notes = [note for cleaned in project.cleaned.values() for note in cleaned.notes]
    graph = BuildGraph(
        token=token,
        cutoffs=keys,
        score_from=key_of(kind.score_from),
        complete_until=kind.history.complete_until.isoformat(),
        waiting=waiting(kind),
        strays=kind.history.strays,
        notes=[*notes, *coverage_notes(kind), *unused_tables(kind)],
        quarantined={name: len(cleaned.quarantine) for name, cleaned in project.cleaned.items()},
        quarantine=digest([frame_digest(cleaned.quarantine) for cleaned in project.cleaned.values()]),
        rows={key: each.rows for key, each in found.items()},
        arrived={},
        inputs={},
        reach={
            "labels": {key: holding(each.last_label) for key, each in found.items()},
            "features": {key: holding(each.last_as_of) for key, each in found.items()},
        },
        fitted_at=fitted_at,
        trains_from=trains_from,
    )
    for key in trains_from:
        rows = sum(graph.rows[earlier] for earlier in graph.training_cutoffs(key))
        _refuse_past_the_limit(rows, len(kind.features), f"the training rows of {key}", "Shorten training.history")
    visible = _add_table_stages(graph, kind, [*times, *(each.last_as_of for each in found.values())])
    _add_row_stages(graph, kind, found, visible, own_code)
    return graph


def _look_at(kind: Kind, cutoff: pd.Timestamp) -> _Cutoff:
    rows = kind.rows(cutoff)
    _refuse_past_the_limit(len(rows), len(kind.features), f"the rows of {key_of(cutoff)}", "Narrow the population")
    labels = kind.labels(rows)
    closed = labels["label_known_at"][labels["label"].notna()]
    last_as_of = rows["as_of"].max() if len(rows) else cutoff
    last_label = max(closed.max(), last_as_of) if closed.count() else last_as_of
    # The verdict can change while the labels do not, and a grown store must give that of a fresh one.
    of_labels = digest([frame_digest(labels), feed_verdict(kind, labels).message])
    return _Cutoff(len(rows), frame_digest(rows), of_labels, last_as_of, last_label)


def _add_table_stages(graph: BuildGraph, kind: Kind, times: Sequence[pd.Timestamp]) -> dict[pd.Timestamp, str]:
    """Also gives a fingerprint of all that was visible at each of `times`."""
    spec, engine = kind.spec, versions.engine_version()
    instants = dict(zip(times, map(int, kind.calendar.instants(times)), strict=True))
    spans = dict(zip(graph.cutoffs, pairwise([ALWAYS, *(instants[time] for time in kind.cutoffs)]), strict=True))
    visible: dict[pd.Timestamp, list[str]] = {time: [] for time in instants}
    clean: Inputs = {}
    for name, table in kind.history.tables.items():
        shown = fingerprint(table)
        arrived = {key: shown.between(*span) for key, span in spans.items()}
        graph.arrived[name] = {key: each.rows for key, each in arrived.items()}
        if name in spec.source_tables:
            graph.inputs[f"raw/{name}"] = {key: {"data": each.digest, "code": engine} for key, each in arrived.items()}
        expected = [each.model_dump() for each in spec.expect if each.table == name]
        settings = digest([versions.settings(spec)["tables"][name], expected])
        clean[f"clean/{name}"] = {
            key: {"data": digest([arrived[key].digest, shown.before(end).digest]), "settings": settings, "code": engine}
            for key, (_, end) in spans.items()
        }
        for time, instant in instants.items():
            visible[time].append(shown.before(instant).digest)
    graph.inputs.update(clean)
    return {time: digest(digests) for time, digests in visible.items()}


def _add_row_stages(
    graph: BuildGraph, kind: Kind, found: dict[str, _Cutoff], visible: dict[pd.Timestamp, str], own_code: dict[str, str]
) -> None:
    """By the promise, features and models are functions of the spec, the code and what was visible at their time."""
    spec, engine = kind.spec, versions.engine_version()
    lists = {chosen_at: versions.definitions(features) for chosen_at, features in kind.feature_lists.items()}
    definitions = {key: lists[kind.at(kind.calendar.cutoff(key)).chosen_at] for key in graph.cutoffs}
    of_features = versions.settings(spec, "training", "models", "features", "auto_features")
    del of_features["predict"]["metric"]
    feature_inputs = {"settings": digest(of_features), "your code": own_code["features"], "code": engine}
    of_models = [versions.settings(spec), spec.cutoffs.model_dump(include={"every", "points"}), graph.score_from]
    model_inputs = {"settings": digest(of_models), "your code": own_code["models"], "code": engine}

    # `label_rate` compares a cutoff's labels with those before, so its verdict is stale when they change.
    digests = [each.labels_digest for each in found.values()]
    labels = {
        key: {
            "labels": digests[at],
            "earlier labels": digest(digests[max(at - EARLIER_PERIODS, 0) : at]),
            "code": engine,
        }
        for at, key in enumerate(found)
    }
    features = {
        key: {
            "rows": each.rows_digest,
            "data": visible[each.last_as_of],
            "features": definitions[key],
            **feature_inputs,
        }
        for key, each in found.items()
    }
    unscored = {key: {"score_from": graph.score_from} for key in graph.cutoffs}
    models, predictions, scores = dict(unscored), dict(unscored), dict(unscored)
    for key, fitted_at in graph.fitted_at.items():
        training = digest([definitions[key], *(features[earlier] for earlier in graph.training_cutoffs(fitted_at))])
        data = visible[kind.calendar.cutoff(fitted_at)]
        models[key] = {"cutoff": fitted_at, "features": training, "data": data, **model_inputs}
        predictions[key] = {"features": digest(features[key]), "models": digest(models[key])}
        scores[key] = {"labels": labels[key]["labels"], "predictions": digest(predictions[key])}
    graph.inputs.update(labels=labels, features=features, models=models, predictions=predictions, scores=scores)


def _refuse_too_many_points(kind: Kind) -> None:
    """Judged from one point a cutoff, before any of their rows are made."""
    if kind.spec.row_table:
        return
    total = 0
    for cutoff in kind.cutoffs:
        if len(points := kind.points(cutoff)) > 31:
            rows = len(points) * len(kind.rows_at(points[-1:]))
            width = len(kind.spec.features) + (kind.spec.automatic.budget if kind.spec.automatic else 0)
            _refuse_past_the_limit(rows, width, f"the rows of {key_of(cutoff)}", "Lengthen cutoffs.points")
            total += rows
            if rows > MAX_POINT_ROWS_A_CUTOFF or total > MAX_POINT_ROWS:
                raise InputError(
                    f"cutoffs.points: {kind.spec.cutoffs.points} would make {rows:,} rows in {key_of(cutoff)}, and "
                    f"{total:,} up to then. The limit is {MAX_POINT_ROWS_A_CUTOFF:,} in a cutoff, and "
                    f"{MAX_POINT_ROWS:,} in all. Lengthen it, or narrow the population or the cutoffs."
                )


def _refuse_past_the_limit(rows: int, features: int, what: str, fix: str) -> None:
    if rows * features > MAX_VALUES:
        raise InputError(
            f"{what} would be {rows:,} rows x {features:,} features, past the limit of {MAX_VALUES:,} values. "
            f"{fix}, or use fewer features."
        )
