"""What each table covers, on one time axis."""

from hitherto.report import charts, words
from hitherto.report.blocks import Chart, PageSection
from hitherto.results import Results
from hitherto.results.coverage import coverage_of_tables

PITCH = 30


def coverage(results: Results) -> PageSection | None:
    tables = coverage_of_tables(results.project_kind.history)
    if not tables:
        return None
    covered = [(words.shortened(each.name, 32), *span) for each in tables for span in each.covered]
    holes = [(words.shortened(each.name, 32), *span) for each in tables for span in each.holes]
    parts = ("covered", covered, charts.ACCENT), ("missing", holes, charts.WARM)
    traces = [charts.spans(name, spans, colour, PITCH * 0.55) for name, spans, colour in parts if spans]
    y = charts.axis(type="category", range=[len(tables) - 0.5, -0.5], showgrid=False)
    figure = charts.figure(traces, charts.time_axis(showgrid=True), y, 100 + PITCH * len(tables))
    caption = f"From each table's first row to {words.moment(results.complete_until)}, when the data is complete."
    lead = "Where a table is covered, no rows means that nothing happened. Elsewhere, labels and counts are unknown."
    return PageSection("coverage", "What the data covers", lead, [Chart("Coverage of each table", caption, figure)])
