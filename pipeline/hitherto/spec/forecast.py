"""The `predict` section of a forecast."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, field_validator

from hitherto.errors import suggest
from hitherto.spec.base import OneOrMany, Section, SpecError
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.predict import Question
from hitherto.spec.training import ModelSpec

if TYPE_CHECKING:
    from hitherto.spec.root import Spec

FURTHEST = 1000
METRICS = ("mase", "smape", "wape", "mae", "rmse")
BASELINES = ("baseline", "naive", "seasonal_naive")
LOCAL_MODELS = ("ets", "theta", "arima")
MODELS = (*BASELINES, *LOCAL_MODELS, "linear", "elastic_net", "forest", "boosted")
DEFAULT_MODELS = ("baseline", "ets", "linear", "boosted")


class Treatments(Section):
    """What is done to the target before the global models see it. Tests on the training data settle what is unset."""

    log: bool | None = None
    difference: Literal["none", "latest", "seasonal"] | None = None
    scale: bool | None = None


class ForecastQuestion(Question):
    kind: Literal["forecast"]
    distances: tuple[int, int]
    """An inclusive range of periods. Distance 1 is the period that starts at `as_of`."""
    period: Length | None = None
    """The length of one step. Default: the table's `period`, or a day where its time is a date."""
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
    per_distance: bool | None = None
    """One global model for each distance, or one with the distance as a feature. Default: each for `linear` alone."""
    quantiles: OneOrMany[Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=list)
    """Quantiles to predict beside the 80% band. 0.95 makes the column `p95`."""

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
    def holiday_place(self) -> dict[str, Any]:
        country, _, region = (self.holidays or "").partition("-")
        return {"country": country, "region": region or None}


def forecast_models(spec: "Spec") -> list[ModelSpec]:
    """The spec's models or the defaults. `best` may be listed, but is always added."""
    listed = [line for line in spec.models or () if line.model != "best"]
    return listed or [ModelSpec(model=name) for name in DEFAULT_MODELS]


def period_of(spec: "Spec") -> Duration:
    """The length of one step of a forecast's series."""
    question, table = spec.predict, spec.tables[spec.predict.table]
    assert isinstance(question, ForecastQuestion)
    time = table.columns.get(table.time or "")
    period = question.period or table.period or (Duration(1, "d") if time and time.type == "date" else None)
    if not period:
        raise SpecError(("predict", "period"), "a forecast needs the length of a step. Add one, like period: 1h.")
    return period


def check_forecast(spec: "Spec") -> None:
    """Raises a `SpecError` where a forecast's settings contradict its table or each other."""
    question = spec.predict
    if not isinstance(question, ForecastQuestion):
        return
    table = spec.tables[question.table]
    if table.static or table.ahead:
        raise SpecError(("predict", "of"), f'"{question.table}" holds no past values. Name a table of what happened.')
    if absent := [name for name in spec.entity if name not in table.columns]:
        raise SpecError(("predict", "of"), f'"{question.table}" has no column "{absent[0]}" to name a series. Add it.')
    column = table.columns.get(question.column or "")
    if question.agg != "count" and (column is None or column.type not in ("number", "flag")):
        raise SpecError(("predict", "of"), f'"{question.of}" is not a number column. Name one, or add agg: count.')
    period = period_of(spec)
    if table.period and period.days != table.period.days and (period.days < table.period.days or not question.agg):
        raise SpecError(
            ("predict", "period"),
            f'the rows of "{question.table}" cover {table.period}, not {period}. '
            "A longer step needs an agg, such as sum, and a shorter one cannot be made.",
        )
    if question.lookback and question.lookback.days < max(question.blind.days, table.delay.days) + 2 * period.days:
        raise SpecError(
            ("predict", "lookback"),
            f"{question.lookback} leaves fewer than two periods before `blind` and the table's `delay`. Lengthen it.",
        )
    if question.metric not in (None, *METRICS):
        raise SpecError(
            ("predict", "metric"), f'"{question.metric}" is no forecast metric. {suggest(question.metric, METRICS)}'
        )
    if question.holidays:
        _check_holidays(question)
    for index, line in enumerate(spec.models or []):
        _check_model(line, ("models", index))


def _check_holidays(question: ForecastQuestion) -> None:
    from holidays import country_holidays

    try:
        country_holidays(*question.holiday_place.values())
    except NotImplementedError:
        message = f'no holidays are known for "{question.holidays}". Use ISO codes, like US or DE-BY.'
        raise SpecError(("predict", "holidays"), message) from None


def _check_model(line: ModelSpec, place: tuple[str, int]) -> None:
    if line.model not in (*MODELS, "best") and not {".", ":"} & set(line.model):
        raise SpecError(place, f'"{line.model}" is no forecast model. {suggest(line.model, MODELS)}')
    if line.model not in (*BASELINES, *LOCAL_MODELS):
        return
    if line.tune:
        raise SpecError((*place, "tune"), f"{line.model} cannot be tuned. Remove this.")
    for name, value in line.params.items():
        if line.model != "arima" or name not in ("order", "seasonal_order"):
            advice = "It takes order and seasonal_order." if line.model == "arima" else "It takes none."
            raise SpecError((*place, "params", name), f'{line.model} has no parameter "{name}". {advice}')
        if not (isinstance(value, list) and len(value) == 3 and all(part in range(6) for part in value)):
            raise SpecError(
                (*place, "params", name), f"{value} is not an order. Write three numbers up to 5: [1, 1, 1]."
            )
