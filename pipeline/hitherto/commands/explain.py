"""What `hitherto explain` shows: one entity's score, its reasons, its timeline, and the source rows behind them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType

from hitherto.errors import InputError
from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.learn.reasons import SEPARATOR
from hitherto.report import words
from hitherto.report.sections.rows import cell
from hitherto.report.terminal import heading, table, text
from hitherto.report.views.base import view_of
from hitherto.results.ranking import beside_labels, of_model
from hitherto.runner import Runner
from hitherto.runner.predict import instant_to_predict

MAX_POINTS = 24
MAX_SOURCE_ROWS = 12


def show_explanation(runner: Runner, entity: Sequence[str], at: str | None = None) -> RenderableType:
    """`entity` has a value for each entity column. Without `at`, its latest stored prediction is explained."""
    kind = runner.project.kind
    ids, name = entity_ids(kind, entity), " / ".join(entity)
    time = instant_to_predict(at, kind)
    earlier = _stored(runner, ids, time)
    if at is None and len(earlier):
        time = earlier["as_of"].max()
    everyone = runner.predict(time)
    own = everyone[matches(everyone, ids)]
    if len(own):
        time = own["as_of"].max()
    parts: list[RenderableType] = [text(f"{name} as of {words.moment(time)}", "bold")]
    if own.empty:
        parts.append(text("It has no row then, and so no prediction. `population` and `predict` say who gets one."))
    else:
        parts += _score(kind, own[own["as_of"] == time], everyone["rank"].max())
    if len(earlier):
        parts += [heading("Timeline, with outcomes as they are known now"), _timeline(kind, earlier)]
    elif any(pending.stage == "predictions" for pending in runner.plan()):
        parts += [heading("Timeline"), text("The stored predictions are missing or stale. `hitherto run` builds them.")]
    return Group(*parts, *_source_rows(kind, ids, time))


def entity_ids(kind: Kind, entity: Sequence[str]) -> dict[str, str]:
    columns = kind.spec.entity
    if len(entity) != len(columns):
        raise InputError(f"an entity is named by {words.listed(columns)}. Give one value for each, in that order.")
    ids = dict(zip(columns, entity, strict=True))
    frames = [each.frame for each in kind.history.tables.values() if set(columns) <= set(each.frame)]
    if not any(matches(frame, ids).any() for frame in frames):
        example = next((" ".join(map(str, frame[columns].iloc[0])) for frame in frames if len(frame)), None)
        fix = f'Write it as the data does, like "{example}".' if example else "The tables are empty."
        raise InputError(f'no table has the {words.listed(columns)} "{" ".join(entity)}". {fix}')
    return ids


def matches(frame: pd.DataFrame, ids: Mapping[str, str]) -> np.ndarray:
    """A table that has only a part of the entity is matched on that part."""
    return np.all([(frame[name] == value).to_numpy(bool) for name, value in ids.items() if name in frame], axis=0)


def _stored(runner: Runner, ids: Mapping[str, str], until: pd.Timestamp) -> pd.DataFrame:
    """The entity's current predictions from `best`, each with its label where that is known."""
    kind, states, found = runner.project.kind, runner.states(), []
    done = {(manifest.stage, manifest.key) for manifest in states.manifests() if manifest.status == "done"}
    for key in reversed([key for key in runner.graph.cutoffs if ("predictions", key) in done]):
        best = of_model(states.read("predictions", key), "best").assign(place=lambda rows: rows.index)
        own = best[matches(best, ids) & (best["as_of"] <= until)]
        if len(own) and ("labels", key) in done:
            scored = beside_labels(kind, best, states.read("labels", key)).set_index("place")
            own = own.join(scored[scored.columns.difference(own.columns)])
        found += [own] if len(own) else []
        if len(found) == MAX_POINTS:
            break
    return stack(found[::-1]) if found else pd.DataFrame()


def _score(kind: Kind, own: pd.DataFrame, ranked: int) -> list[RenderableType]:
    reasons = [text(f"- {reason}") for reason in own["reasons"].iloc[0].split(SEPARATOR)]
    return [view_of(kind).own_score(own, ranked), heading("Reasons"), *reasons]


def _timeline(kind: Kind, earlier: pd.DataFrame) -> RenderableType:
    view = view_of(kind)
    earlier, figures = view.own_timeline(earlier)
    formats = {"as_of": ("as of", words.moment)} | figures
    rows = []
    for row in earlier.tail(MAX_POINTS).to_dict("records"):
        outcome = "not known yet" if pd.isna(row.get("label")) else view.outcome(row)
        rows.append([*(spell(row[column]) for column, (_, spell) in formats.items()), outcome])
    return table([*(label.lower() for label, _ in formats.values()), "outcome"], rows, range(len(formats)))


def _source_rows(kind: Kind, ids: Mapping[str, str], time: pd.Timestamp) -> list[RenderableType]:
    parts: list[RenderableType] = []
    for name, source in kind.history.tables.items():
        if not ids.keys() & set(source.frame):
            continue
        own = np.flatnonzero(matches(source.frame, ids))
        rows = source.take(own[np.argsort(source.at[own], kind="stable")]).visible(kind.calendar.instant(time))
        # Sensitive columns are behind no prediction.
        rows = rows[[column for column in rows if column not in ids and not source.spec.columns[column].sensitive]]
        shown = rows.tail(MAX_SOURCE_ROWS)
        if source.spec.ahead and source.spec.time in rows:
            # Of plans, those for the time just ahead matter, and not those furthest off.
            last = (rows[source.spec.time] < time).sum() + MAX_SOURCE_ROWS
            shown = rows.iloc[:last].tail(MAX_SOURCE_ROWS)
        latest = f", the nearest {len(shown)} shown" if len(rows) > len(shown) else ""
        parts.append(heading(f"{name}: {words.counted(len(rows), 'row')} known then{latest}"))
        if len(rows):
            lines = [list(map(cell, row)) for row in shown.itertuples()]
            parts.append(table(["line", *rows], lines, [0]))
    return parts
