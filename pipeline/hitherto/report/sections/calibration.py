"""Whether predictions mean what they say."""

from hitherto.report.blocks import PageSection
from hitherto.report.sections.rows import basis, sample
from hitherto.report.views.base import view_of
from hitherto.results import Results
from hitherto.results.ranking import of_model


def calibration(results: Results) -> PageSection | None:
    best = of_model(results.scored, "best")
    blocks = view_of(results.project_kind).calibration(results, sample(best)) if len(best) else []
    title = "Can the numbers be taken at face value?"
    return PageSection("calibration", title, basis(len(best)), blocks) if blocks else None
