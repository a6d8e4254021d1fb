"""The latest predictions, with their reasons."""

import pandas as pd

from hitherto.kinds.base import Kind
from hitherto.learn.reasons import SEPARATOR
from hitherto.report import words
from hitherto.report.blocks import DataTable, PageSection
from hitherto.report.views.base import Formats, view_of
from hitherto.results import Results

MAX_LISTED = 5_000
LONGEST_CELL = 300


def latest(results: Results) -> PageSection | None:
    rows, kind = results.latest, results.project_kind
    if rows.empty:
        return None
    when = f"as of {words.moment(rows['as_of'].max())}"
    if kind.spec.row_table:
        when = f"for the events from {words.moment(rows['as_of'].min())} to {words.moment(rows['as_of'].max())}"
    else:
        rows = rows[rows["as_of"] == rows["as_of"].max()]
    view = view_of(kind)
    blocks = view.latest(results, rows, _table(kind, *view.listed(rows)))
    return PageSection("predictions", "Latest predictions", f"From the best model, {when}.", blocks)


def _table(kind: Kind, rows: pd.DataFrame, figures: Formats) -> DataTable:
    ids: Formats = {name: (name, str) for name in kind.id_columns if name not in ("as_of", "occurrence")}
    if kind.spec.row_table:
        ids["as_of"] = ("When", words.moment)
    formats = {"rank": ("Rank", "{:,}".format)} | ids | figures
    shown = rows.head(MAX_LISTED)
    cells = [
        [words.shortened(spell(value), LONGEST_CELL) for value in shown[name]] for name, (_, spell) in formats.items()
    ]
    reasons = [[words.shortened(reason, LONGEST_CELL) for reason in each.split(SEPARATOR)] for each in shown["reasons"]]
    return DataTable(
        f"The first {len(shown):,} of {len(rows):,}" if len(rows) > len(shown) else f"All {len(rows):,}, ranked",
        "A reason is what moved the model, which need not be a cause. The full list is in predictions.csv.",
        [*(heading for heading, _ in formats.values()), "Reasons"],
        list(zip(*cells, reasons, strict=True)),
        figures=range(len(formats) - len(figures), len(formats)),
        searchable=True,
    )
