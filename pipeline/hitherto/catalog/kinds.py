"""The kinds of problem, by the `kind` of their `predict` section."""

from dataclasses import dataclass

from hitherto.lazy import Lazy

PLAIN_VIEW = Lazy("hitherto.report.views.base:View")
TABULAR_PROBLEM = Lazy("hitherto.kinds.tabular:TabularProblem")


@dataclass(frozen=True)
class KindEntry:
    build: Lazy
    """Its subclass of `Kind`."""
    check: Lazy | None = None
    """Raises a `SpecError` where its `predict` section does not fit the rest of the spec."""
    view: Lazy = PLAIN_VIEW
    """How the report and the terminal show it."""
    problem: Lazy = TABULAR_PROBLEM
    """What it supplies to the fitting loop."""
    skips: tuple[str, ...] = ()
    """The checks that mean nothing for it."""
    has_own_inputs: bool = False
    """Its models read more than the spec's features, under names that come from the data."""


KINDS = {
    "window": KindEntry(Lazy("hitherto.kinds.window:WindowKind"), Lazy("hitherto.validate.questions:check_window")),
    "event": KindEntry(Lazy("hitherto.kinds.event:EventKind"), Lazy("hitherto.validate.questions:check_event")),
    "forecast": KindEntry(
        Lazy("hitherto.kinds.forecast.kind:Forecast"),
        Lazy("hitherto.validate.forecast:check_forecast"),
        Lazy("hitherto.report.views.forecast:ForecastView"),
        Lazy("hitherto.kinds.forecast.problem:ForecastProblem"),
        # A series' level moves by nature, and whatever tells its size predicts it almost perfectly.
        skips=("score_drift", "near_perfect"),
        has_own_inputs=True,
    ),
    "time_to_event": KindEntry(
        Lazy("hitherto.kinds.time_to_event.kind:TimeToEvent"),
        Lazy("hitherto.validate.questions:check_time_to_event"),
        Lazy("hitherto.report.views.survival:SurvivalView"),
        Lazy("hitherto.kinds.time_to_event.problem:SurvivalProblem"),
    ),
}
