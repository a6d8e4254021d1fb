"""Puts the sections in order, and renders them."""

from functools import partial
from importlib import resources

from jinja2 import Environment
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from hitherto.report import decisions, words
from hitherto.report.blocks import Code, DataTable, is_long
from hitherto.report.entities import entity_views
from hitherto.report.headline import headline
from hitherto.report.sections import (
    actions,
    backtest,
    calibration,
    checks,
    coverage,
    drivers,
    fairness,
    movers,
    predictions,
    settings,
    timeline,
)
from hitherto.report.views.base import View, view_of
from hitherto.results import Results

FIRST_ROWS, LATER_FIRST_ROWS = 10, 5
"""What a list shows at first: in the leading section, and in those after it."""
SECTIONS = (
    # The answer, then how good it is and why, and then the evidence that it can be trusted.
    actions.actions,
    predictions.latest,
    movers.movers,
    backtest.backtest,
    calibration.calibration,
    drivers.drivers,
    fairness.fairness,
    checks.leaks,
    timeline.timeline,
    coverage.coverage,
    checks.quality,
    settings.settings,
)


def render(results: Results) -> str:
    spec, view, summary = results.project_kind.spec, view_of(results.project_kind), results.summary()
    sections = [section for summarise in SECTIONS if (section := summarise(results))]
    tables = [block for section in sections for block in section.blocks if isinstance(block, DataTable)]
    listed = [entity for table in tables for entity in table.entities]
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests |= {"code": lambda block: isinstance(block, Code), "long": is_long}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_packaged("static/report.html")).render(
        name=" · ".join(filter(None, (results.name, results.tenant))),
        title=results.spec.get("description") or results.name,
        question=spec.predict.in_words(spec.entity),
        complete_until=words.moment(results.complete_until),
        answer=next(iter(decisions.sentences(summary)), None),
        headline=headline(summary),
        terms=_terms(results, view),
        sections=sections,
        entity=spec.entity,
        views=entity_views(spec.entity, listed, partial(view.entity_view, results)),
        first_rows=FIRST_ROWS,
        later_first_rows=LATER_FIRST_ROWS,
        styles=Markup(_packaged("static/report.css")),
        script=Markup(_packaged("static/table.js") + _packaged("static/report.js")),
        plotly=Markup(get_plotlyjs()),
    )


def _terms(results: Results, view: View) -> dict[str, str]:
    """The words of the verdict that a newcomer would not know."""
    models = {"baseline": view.baseline(), "rule": "goes by one feature alone, as a person would without a model."}
    scored = set(results.metrics["model"])
    cutoff = "is a day on which the predictions were made afresh, from only what was known by then."
    return {"A cutoff": cutoff} | {f"The {name}": meaning for name, meaning in models.items() if name in scored}


def _packaged(path: str) -> str:
    return resources.files(__package__).joinpath(path).read_text(encoding="utf-8")
