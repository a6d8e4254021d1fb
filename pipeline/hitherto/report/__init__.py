"""Results for people: the HTML report, and what `run`, `plan` and `explain` show in a terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hitherto.results import Results


def write_html(results: "Results") -> str:
    """The report, as one HTML file that works offline."""
    # Imported on use, so that a run with nothing to build prints its results without pandas.
    from hitherto.report.page import render

    return render(results)
