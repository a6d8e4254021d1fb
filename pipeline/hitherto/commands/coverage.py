"""Each table's coverage, drawn in the terminal on one time axis."""

from itertools import pairwise

import pandas as pd
from rich.table import Table
from rich.text import Text

from hitherto.report import words
from hitherto.report.terminal import text
from hitherto.results.coverage import Covered, Span

CELLS = 30


def coverage_bars(tables: list[Covered]) -> Table:
    """A cell that touches a hole is drawn as one, so that none is too short to see."""
    times = [time for each in tables for span in (*each.covered, *each.holes) for time in span]
    edges = pd.date_range(min(times), max(times), periods=CELLS + 1)
    grid = Table.grid(padding=(0, 2))
    for no_wrap in (False, True, False):
        grid.add_column(no_wrap=no_wrap)
    for each in tables:
        bar = Text()
        for cell in pairwise(edges):
            if _touches(cell, each.holes):
                bar.append("·", "yellow")
            else:
                bar.append("█" if _touches(cell, each.covered) else " ", "blue")
        grid.add_row(text(each.name), bar, text(_in_words(each), "dim"))
    return grid


def _touches(cell: Span, spans: list[Span]) -> bool:
    return any(start < cell[1] and cell[0] < end for start, end in spans)


def _in_words(table: Covered) -> str:
    if not table.covered:
        return "nothing"
    parts = [f"{table.covered[0][0]:%Y-%m-%d} until {table.covered[-1][1]:%Y-%m-%d}"]
    if len(table.covered) > 1:
        parts.append(words.counted(len(table.covered) - 1, "hole"))
    if table.entry_lag_days:
        parts.append(f"entered up to {words.counted(table.entry_lag_days, 'day')} late")
    return ", ".join(parts)
