"""The latest predictions, with their reasons."""

import pandas as pd

from hitherto.learn.reasons import SEPARATOR
from hitherto.report import words
from hitherto.report.blocks import DataTable, Formats, Link, PageSection
from hitherto.report.views.base import view_of
from hitherto.results import Results
from hitherto.spec.rows import row_times

MAX_LISTED = 5_000
LONGEST_ID = 80
LONGEST_CELL = 300


def latest(results: Results) -> PageSection | None:
    rows, kind = results.latest, results.project_kind
    if rows.empty:
        return None
    when = f"as of {words.moment(rows['as_of'].max())}"
    if kind.spec.row_table:
        times = rows[row_times(kind.spec)[-1]]
        when = f"for the events from {words.moment(times.min())} to {words.moment(times.max())}"
    else:
        rows = rows[rows["as_of"] == rows["as_of"].max()]
    view = view_of(kind)
    listed, figures = view.listed(rows)
    title = f"The first {MAX_LISTED:,} of {len(listed):,}" if len(listed) > MAX_LISTED else f"All {len(listed):,}"
    caption = (
        f"{view.order()} Pick an id for its own view. A reason is what moved the model, which need not be a cause. "
        "The full list is in predictions.csv."
    )
    blocks = view.latest(results, rows, entity_list(results, f"{title}, ranked", caption, listed, figures))
    return PageSection("predictions", "Latest predictions", f"From the best model, {when}.", blocks)


def entity_list(results: Results, title: str, caption: str, rows: pd.DataFrame, formats: Formats) -> DataTable:
    """A searchable table of the first `MAX_LISTED` rows, whose ids open each entity's own view.

    The `rank` and the `reasons` are shown where the rows have them, and `formats` names the columns in between.
    """
    kind, rows = results.project_kind, rows.head(MAX_LISTED)
    times = row_times(kind.spec)
    entities = list(rows[kind.spec.entity].itertuples(index=False, name=None))
    columns: list[tuple[str, list, bool]] = []
    if "rank" in rows:
        columns.append(("Rank", [f"{rank:,}" for rank in rows["rank"]], True))
    for name in kind.id_columns:
        if name in rows and name not in (*times, "occurrence"):
            ids = [str(value) for value in rows[name]]
            columns.append((name, list(map(Link, words.told_apart(ids, LONGEST_ID), ids, entities)), False))
    if kind.spec.row_table:
        columns.append(("When", [words.moment(time) for time in rows[times[-1]]], False))
    for name, (heading, spell) in formats.items():
        cells = [words.shortened(spell(value), LONGEST_CELL) for value in rows[name]]
        columns.append((heading, cells, pd.api.types.is_numeric_dtype(rows[name])))
    if "reasons" in rows:
        reasons = [[words.shortened(part, LONGEST_CELL) for part in each.split(SEPARATOR)] for each in rows["reasons"]]
        columns.append(("Reasons", reasons, False))
    headings, cells_by_column, are_figures = zip(*columns, strict=True)
    figures = [place for place, is_figure in enumerate(are_figures) if is_figure]
    return DataTable(title, caption, headings, list(zip(*cells_by_column, strict=True)), figures, searchable=True)
