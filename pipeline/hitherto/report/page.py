"""Puts the sections in order, and renders them."""

from importlib import resources

from jinja2 import Environment
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from hitherto.report import words
from hitherto.report.blocks import Code, is_long
from hitherto.report.headline import headline
from hitherto.report.sections import (
    backtest,
    calibration,
    checks,
    coverage,
    drivers,
    fairness,
    predictions,
    settings,
    timeline,
)
from hitherto.results import Results

FIRST_ROWS = 10
SECTIONS = (
    predictions.latest,
    backtest.backtest,
    checks.leaks,
    timeline.timeline,
    calibration.calibration,
    drivers.drivers,
    fairness.fairness,
    coverage.coverage,
    checks.quality,
    settings.settings,
)


def render(results: Results) -> str:
    spec = results.project_kind.spec
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests |= {"code": lambda block: isinstance(block, Code), "long": is_long}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_packaged("static/report.html")).render(
        name=" · ".join(filter(None, (results.name, results.tenant))),
        title=results.spec.get("description") or results.name,
        question=spec.predict.in_words(spec.entity),
        complete_until=words.moment(results.complete_until),
        headline=headline(results.summary()),
        sections=[section for summarise in SECTIONS if (section := summarise(results))],
        first_rows=FIRST_ROWS,
        styles=Markup(_packaged("static/report.css")),
        script=Markup(_packaged("static/report.js")),
        plotly=Markup(get_plotlyjs()),
    )


def _packaged(path: str) -> str:
    return resources.files(__package__).joinpath(path).read_text(encoding="utf-8")
