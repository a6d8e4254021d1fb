"""What a notebook shows: the terminal's summaries as HTML, and a backtest's progress."""

import io
from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType

from hitherto.report import words
from hitherto.report.terminal import show_results, table, text
from hitherto.spec import Spec
from hitherto.spec.tables import TableSpec

if TYPE_CHECKING:
    from hitherto.results import Results

WIDTH = 110


def project_html(spec: Spec) -> str:
    """From the spec alone, so that a look at a project reads no data. No source is shown: it may hold a password."""
    rows = [[name, _rows(each), ", ".join(each.columns)] for name, each in spec.tables.items()]
    features = words.counted(len(spec.features), "feature") + " of your own"
    automatic = f", and up to {spec.automatic.budget} automatic ones." if spec.automatic else "."
    return _html(
        text(spec.name, "bold"),
        text(spec.predict.in_words(spec.entity)),
        table(["table", "rows", "columns"], rows),
        text(features + automatic),
    )


def results_html(results: "Results") -> str:
    hint = "See .latest for the newest predictions, .metrics for every score, and .report(path) for the whole report."
    return _html(text(results.name, "bold"), show_results(results.summary()), text(hint, "dim"))


def _rows(declared: TableSpec) -> str:
    if declared.rollup:
        return f"{declared.rollup.of} by {', '.join(declared.rollup.by)}"
    return "static" if declared.static else f"timed by {declared.time or 'its exports'}"


def _html(*parts: RenderableType) -> str:
    console = Console(file=io.StringIO(), record=True, width=WIDTH, force_jupyter=False)
    console.print(Group(*parts))
    return console.export_html(inline_styles=True, code_format='<pre style="line-height: normal">{code}</pre>')


def progress_bar() -> Callable[[str, int, int], None] | None:
    """In a notebook, a line in the cell's output that follows the stages. Elsewhere, nothing."""
    if not Console().is_jupyter:
        return None
    from IPython.display import HTML, display

    line = display(HTML("Reading the sources"), display_id=True)

    def update(stage: str, done: int, total: int) -> None:
        bar = f'<progress value="{done}" max="{total}"></progress>'
        line.update(HTML(f"{bar} {escape(stage)}: {done} of {words.counted(total, 'cutoff')}"))

    return update
