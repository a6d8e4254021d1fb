"""What `hitherto plan` shows: the windows, the data, the rows and labels, and what a run would build."""

from collections import defaultdict

import numpy as np
import pandas as pd
from rich.bar import Bar
from rich.console import Group, RenderableType
from rich.table import Table

from hitherto.commands.coverage import coverage_bars
from hitherto.kinds.base import Kind
from hitherto.report import words
from hitherto.report.terminal import heading, table, text
from hitherto.report.views.base import view_of
from hitherto.results.coverage import coverage_of_tables
from hitherto.runner import Runner
from hitherto.spec.features import Aggregate

MAX_WINDOWS = 6
MAX_CUTOFFS = 8
THINNEST_BAR = 0.02

Span = tuple[str, pd.Timestamp, pd.Timestamp, str]


def show_plan(runner: Runner) -> RenderableType:
    graph, kind = runner.graph, runner.project.kind
    cutoffs = graph.cutoffs
    parts: list[RenderableType] = [
        text(" · ".join(filter(None, (kind.spec.name, runner.project.tenant))), "bold"),
        text(kind.spec.predict.in_words(kind.spec.entity)),
        text(
            f"The data is complete until {words.moment(kind.history.complete_until)}. "
            f"{words.counted(len(cutoffs), 'cutoff')}, {words.months(cutoffs, cutoffs)}, with models from "
            f"{words.month(graph.score_from)}. {words.counted(len(kind.features), 'feature')}."
        ),
        *([text(graph.waiting)] if graph.waiting not in ("", *graph.notes) else []),
        *(text(note, "yellow") for note in dict.fromkeys([*graph.notes, *graph.strays])),
    ]
    if tables := coverage_of_tables(kind.history):
        parts += [heading("What each table covers"), coverage_bars(tables)]
    fit = kind.calendar.cutoff(graph.fitted_at.get(cutoffs[-1], cutoffs[-1]))
    parts += [heading(f"Windows of the model of {fit:%b %Y}"), _drawn(_spans(kind, fit))]
    for name, cleaned in runner.project.cleaned.items():
        aside = f", {len(cleaned.quarantine):,} set aside" if len(cleaned.quarantine) else ""
        parts += [heading(f"Table {name}: {words.counted(len(cleaned.table), 'row')}{aside}"), _profile(kind, name)]
    for name, rolled in kind.history.tables.items():
        if rolled.spec.rollup:
            groups = words.counted(len(rolled.standing()), "group")
            parts += [heading(f"Table {name}: {groups} of {rolled.spec.rollup.of}"), _profile(kind, name)]
    parts += [heading(f"Rows and labels: {words.counted(sum(graph.rows.values()), 'row')} in all"), _labels(kind)]
    return Group(*parts, *_work(runner))


def _spans(kind: Kind, cutoff: pd.Timestamp) -> list[Span]:
    first = max(kind.cutoffs[0], kind.schedule.earliest_as_of(cutoff) or kind.cutoffs[0])
    spans: list[Span] = []
    for earlier in reversed([each for each in kind.cutoffs if each < cutoff]):
        closed = kind.labels(kind.rows(earlier), cutoff).dropna(subset="label")
        if len(closed := closed[closed["as_of"] >= first]):
            last = closed["as_of"].max()
            spans += [("training rows", first, last, "blue")]
            spans += [("their last outcomes", last, closed["label_known_at"].max(), "cyan")]
            break
    after = kind.calendar.after
    looks = {(f.window, f.offset) for f in kind.features.values() if isinstance(f, Aggregate) and f.window}
    for window, offset in sorted(looks, key=lambda look: (look[1].days, -look[0].days, str(look)))[:MAX_WINDOWS]:
        end = after(cutoff, -offset)
        spans.append(
            (f"features, {window}" + (f", {offset} back" if offset else ""), after(end, -window), end, "green")
        )
    if any(isinstance(f, Aggregate) and not f.window and not f.next for f in kind.features.values()) or not looks:
        known = [each.known.min() for each in kind.history.tables.values() if len(each) and not each.spec.static]
        start = kind.calendar.stamps(np.array(known, np.int64)).min()
        spans.append(("features, all history", min(first, start), cutoff, "green"))
    served = [each for each in kind.cutoffs if each >= cutoff]
    last = after(served[-1], kind.spec.cutoffs.every) if kind.spec.row_table else kind.points(served[-1])[-1]
    spans.append(("predicted rows", cutoff, last, "yellow"))
    if window_ahead := kind.label_window(cutoff):
        spans.append(("first rows' outcomes", *window_ahead, "magenta"))
    return spans


def _drawn(spans: list[Span]) -> Table:
    """The axis starts at most twice the training span back, so that a long history leaves room for the rest."""
    right = max(end for _, _, end, _ in spans)
    left = max(min(start for _, start, _, _ in spans), spans[0][1] - (right - spans[0][1]) / 2)
    size = max((right - left).total_seconds(), 1)
    grid = Table.grid(padding=(0, 2), expand=True)
    for ratio in (None, 1, None):
        grid.add_column(ratio=ratio, no_wrap=True)
    for label, start, end, colour in spans:
        begin, finish = (max((time - left).total_seconds() / size, 0) for time in (start, end))
        bar = Bar(1 + THINNEST_BAR, begin, max(finish, begin + THINNEST_BAR), color=colour)
        grid.add_row(
            text(label), bar, text(" to ".join(dict.fromkeys([f"{start:%Y-%m-%d}", f"{end:%Y-%m-%d}"])), "dim")
        )
    return grid


def _profile(kind: Kind, name: str) -> Table:
    source, rows = kind.history.tables[name], []
    source = source.standing() if source.spec.rollup else source
    for column, values in source.frame.items():
        declared, present = source.spec.columns[column], values.dropna()
        if declared.sensitive:
            summary = "sensitive: not shown"
        elif present.empty:
            summary = ""
        elif declared.is_date:
            summary = f"{present.min():%Y-%m-%d} to {present.max():%Y-%m-%d}"
        elif declared.type == "number":
            low, middle, high = (f"{value:,.6g}" for value in present.quantile([0, 0.5, 1]))
            summary = f"{low} to {high}, median {middle}"
        elif declared.type == "flag":
            summary = f"{words.percent(present.mean())} true"
        else:
            shares = present.value_counts(normalize=True).loc[lambda shares: shares > 0]
            common = [f"{words.shortened(str(value), 20)} {words.percent(shares[value])}" for value in shares.index[:2]]
            summary = f"{len(shares):,} distinct" + (f": {', '.join(common)}" if declared.type == "category" else "")
        hidden = source.spec.hidden_with(column)
        known = "once past" if hidden == column else f"with {hidden}" if hidden else str(declared.known or "")
        if len(source.spec.clocks_of(column)) > 1:
            known = "with its inputs"
        elif lag := source.spec.lag(hidden):
            known = f"after {lag}"
        rows.append([column, declared.type, words.percent(1 - len(present) / max(len(values), 1)), summary, known])
    return table(["column", "type", "missing", "values", "known"], rows, [2])


def _labels(kind: Kind) -> Table:
    view, rows = view_of(kind), []
    for place in np.unique(np.linspace(0, len(kind.cutoffs) - 1, MAX_CUTOFFS).round().astype(int)):
        made = kind.rows(cutoff := kind.cutoffs[place])
        labels = kind.labels(made)
        known = labels.dropna(subset="label")
        share = words.percent(len(known) / len(labels)) if len(labels) else words.ABSENT
        rate = view.label_summary(known) if len(known) else words.ABSENT
        rows.append([f"{cutoff:%Y-%m}", f"{len(made):,}", share, rate])
    return table(["cutoff", "rows", "labels known", view.label_heading()], rows, [1, 2, 3])


def _work(runner: Runner) -> list[RenderableType]:
    cutoffs = runner.graph.cutoffs
    stale: dict[tuple[str, str], list[str]] = defaultdict(list)
    for stage, key, reason in runner.plan():
        stale[stage, reason] += [key] if key else []
    stages = defaultdict(list)
    for (stage, reason), keys in stale.items():
        stages[words.months(keys, cutoffs), reason].append(stage)
    rows = [[", ".join(names), when, reason] for (when, reason), names in stages.items()]
    failures = runner.failures()
    parts: list[RenderableType] = [heading("A run would build")]
    if rows:
        parts.append(table(["stage", "cutoffs", "why"], rows))
    else:
        parts.append(text("Nothing, until the failure below is fixed." if failures else "Nothing: all is up to date."))
    if failures:
        when = words.months([manifest.key for manifest in failures if manifest.key], cutoffs)
        parts += [heading(f"Failed a check: {when}"), text(f"{failures[0].name}: {failures[0].reason}", "red")]
    return parts
