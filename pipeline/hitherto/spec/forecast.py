"""The `predict` section of a forecast."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from hitherto.spec.base import OneOrMany, Section, SpecError
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.question import LabelWindow, Periodic, Question, Tables

FURTHEST = 1000
ALL = "all"


class Treatments(Section):
    """What is done to the target before the global models see it. Tests on the training data settle what is unset."""

    log: bool | None = None
    """Whether to take the log, for series that move by ratios."""
    spikes: bool | None = None
    """Whether to draw rare, extreme values in towards the series' median."""
    difference: Literal["none", "latest", "seasonal"] | None = None
    """What to subtract: nothing, the latest value, or the value a season before."""
    scale: bool | None = None
    """Whether to divide each series by the usual size of its changes."""


class ForecastQuestion(Question):
    kind: Literal["forecast"]
    """Predicts the next periods of each series."""
    distances: tuple[int, int]
    """An inclusive range of periods. Distance 1 is the period that starts at `as_of`."""
    period: Length | None = None
    """The length of one step. Default: the table's `period`, or else the spacing of its dates."""
    dated: Literal["start", "end"] = "start"
    """Whether a row that stands for whole weeks is dated by their first day or their last."""
    agg: Literal["sum", "count", "mean", "min", "max", "last"] | None = None
    """Makes each period's value from the rows in it. Default: the table has one row a series and period."""
    gaps: Literal["missing", "zero"] | None = None
    """The value of a period with no row. Default: zero for `sum` and `count`, and otherwise missing."""
    lookback: Length | None = None
    """How far back automatic features and the global models look. Default: several seasons."""
    blind: Duration = NO_TIME
    """The most recent time, which automatic features and models do not use."""
    seasons: OneOrMany[Annotated[int, Field(ge=2, le=10_000)]] | None = None
    """The lengths of the seasons, in periods. Default: those of the calendar that the training data shows."""
    holidays: str | None = None
    """The country, or country and region (`US`, `DE-BY`), whose holidays describe the target date."""
    treatments: Treatments = Field(default_factory=Treatments)
    """What is done to the target before the global models see it. Default: tested on the training data."""
    per_distance: bool | None = None
    """One global model for each distance, or one with the distance as a feature. Default: each for `linear` alone."""
    quantiles: OneOrMany[Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=list)
    """Quantiles to predict beside the 80% band. 0.95 makes the column `p95`."""
    totals: OneOrMany[OneOrMany[str]] = Field(default_factory=list)
    """The groups to forecast as well: by a part of the entity, an attribute, a list of these, or `all`."""

    @field_validator("distances")
    @classmethod
    def _a_range_ahead(cls, distances: tuple[int, int]) -> tuple[int, int]:
        if not 1 <= distances[0] <= distances[1] <= FURTHEST:
            raise ValueError(
                f"{list(distances)} is not a range of periods from 1 to {FURTHEST:,}. "
                "Write the nearest and the furthest, like [1, 24]."
            )
        return distances

    @property
    def zero_gaps(self) -> bool:
        return self.gaps == "zero" if self.gaps else self.agg in ("sum", "count")

    @property
    def combines_rows(self) -> bool:
        """Whether a period has a value even while some or all of its rows are missing."""
        return bool(self.agg or self.zero_gaps)

    @property
    def levels(self) -> dict[str, list[str]]:
        """Each level of totals by its name, with the columns that make its groups."""
        return {" x ".join(parts): parts for parts in self.totals}

    @property
    def holiday_place(self) -> dict[str, Any]:
        country, _, region = (self.holidays or "").partition("-")
        return {"country": country, "region": region or None}

    def step(self, tables: Tables) -> Duration:
        """A day stands in for a step that only the dates can tell."""
        table = tables[self.table]
        time = table.columns.get(table.time or "")
        period = self.period or table.period or (Duration(1, "d") if time and time.type == "date" else None)
        if not period:
            raise SpecError(("predict", "period"), "a forecast needs the length of a step. Add one, like period: 1h.")
        return period

    def periodic(self, tables: Tables) -> Periodic:
        own = tables[self.table].period
        step = self.period or own
        return Periodic(step, bool(own and step and own.days == step.days), bool(self.agg), self.dated)

    def label_window(self, tables: Tables) -> LabelWindow:
        period, (nearest, furthest) = self.step(tables), self.distances
        return LabelWindow(period * (nearest - 1), period * (furthest - nearest + 1))

    def in_words(self, entity: list[str]) -> str:
        nearest, furthest = self.distances
        return f"Forecasts {self._outcome} {self._each(entity)}, {nearest} to {furthest} periods ahead."
