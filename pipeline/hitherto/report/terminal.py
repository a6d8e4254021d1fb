"""What the terminal's views share, and the results at the end of a run. Users' text is never read as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hitherto.report import decisions, words
from hitherto.report.headline import headline, judged_scores, without_trust


def text(value: object, style: str = "") -> Text:
    """A control character, such as the escape that starts a terminal's commands, is shown as a space."""
    return Text("".join(letter if letter.isprintable() else " " for letter in str(value)), style)


def heading(title: str) -> Text:
    return Text("\n") + text(title, "bold")


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], figures: Sequence[int] = ()) -> Table:
    """`figures` are the positions of the columns that hold numbers. A cell is a string or a Rich renderable."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="dim")
    for place, column in enumerate(columns):
        grid.add_column(text(column), justify="right" if place in figures else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(text(cell) if isinstance(cell, str) else cell for cell in row))
    return grid


def show_results(summary: Mapping[str, Any]) -> RenderableType:
    """The verdict, each model's main metric, and what is missing, from the content of `summary.json`."""
    verdict, metric = headline(summary), summary["metric"]
    parts: list[RenderableType] = [text(verdict.sentence)]
    if sentence := without_trust(summary):
        parts.append(text(sentence))
    if lines := [line for line in judged_scores(summary) if line["metric"] == metric]:
        columns = ["model", f"median {words.metric_name(metric)}", "25th pct", "75th pct", "cutoffs"]
        rows = [
            [
                line["model"],
                *(words.score(metric, line[name]) for name in ("median", "p25", "p75")),
                str(line["cutoffs"]),
            ]
            for line in lines
        ]
        parts += [Text(), table(columns, rows, range(1, 5))]
    if sentences := decisions.sentences(summary):
        parts += [heading("Whom to act on: actions.csv"), text(" ".join(sentences))]
    return Group(*parts, *(text(alert, "yellow") for alert in verdict.alerts))
