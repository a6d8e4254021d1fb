"""Checks that a forecast's settings fit its table and each other."""

from hitherto.errors import suggest
from hitherto.spec.base import SpecError
from hitherto.spec.forecast import BASELINES, LOCAL_MODELS, METRICS, MODELS, ForecastQuestion
from hitherto.spec.root import Spec
from hitherto.spec.training import ModelSpec


def check_forecast(spec: Spec) -> None:
    question = spec.predict
    assert isinstance(question, ForecastQuestion)
    table = spec.tables[question.table]
    if table.static or table.ahead:
        raise SpecError(("predict", "of"), f'"{question.table}" holds no past values. Name a table of what happened.')
    if absent := [name for name in spec.entity if name not in table.columns]:
        raise SpecError(("predict", "of"), f'"{question.table}" has no column "{absent[0]}" to name a series. Add it.')
    column = table.columns.get(question.column or "")
    if question.agg != "count" and (column is None or column.type not in ("number", "flag")):
        raise SpecError(("predict", "of"), f'"{question.of}" is not a number column. Name one, or add agg: count.')
    period = question.step(spec.tables)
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
