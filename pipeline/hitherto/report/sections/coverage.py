"""What each table covers, on one time axis."""

from hitherto.report import charts, words
from hitherto.report.blocks import Chart, PageSection
from hitherto.results import Results
from hitherto.results.coverage import coverage_of_tables

BAR_WIDTH = 15


def coverage(results: Results) -> PageSection | None:
    tables = coverage_of_tables(results.project_kind.history)
    if not tables:
        return None
    covered = [(place, *span) for place, each in enumerate(tables) for span in each.covered]
    holes = [(place, *span) for place, each in enumerate(tables) for span in each.holes]
    parts = ("covered", covered, charts.ACCENT), ("missing", holes, charts.WARM)
    traces = [charts.spans(name, spans, colour, BAR_WIDTH) for name, spans, colour in parts if spans]
    names = [each.name for each in tables]
    height = 40 + charts.rows_height(names)
    figure = charts.figure(traces, charts.time_axis(showgrid=True), charts.row_axis(names), height)
    caption = f"From each table's first row to {words.moment(results.complete_until)}, when the data is complete."
    lead = "Where a table is covered, no rows means that nothing happened. Elsewhere, labels and counts are unknown."
    return PageSection("coverage", "What the data covers", lead, [Chart("Coverage of each table", caption, figure)])
