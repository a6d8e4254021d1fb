"""Checks that a forecast's settings fit its table and each other."""

from hitherto.spec.base import SpecError, placed_at, refuse
from hitherto.spec.forecast import ALL, ForecastQuestion
from hitherto.spec.links import column_named, entity_link, field_named
from hitherto.spec.root import Spec

OWN_COLUMNS = ("distance", "time", "lower", "upper", "value")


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
    if question.dated == "end" and table.period:
        message = f"a row with a `period` starts at its time. Move tables.{question.table}.period to `predict`."
        raise SpecError(("predict", "dated"), message)
    if taken := [name for name in spec.entity if name in OWN_COLUMNS]:
        raise SpecError(("entity",), f'"{taken[0]}" is a column of the results. Rename it, with `from: {taken[0]}`.')
    if question.lookback and question.lookback.days < max(question.blind.days, table.delay.days) + 2 * period.days:
        raise SpecError(
            ("predict", "lookback"),
            f"{question.lookback} leaves fewer than two periods before `blind` and the table's `delay`. Lengthen it.",
        )
    if question.totals:
        with placed_at("predict", "totals"):
            _check_totals(spec, question)
    if question.holidays:
        _check_holidays(question)


def _check_totals(spec: Spec, question: ForecastQuestion) -> None:
    refuse(
        question.agg in ("mean", "min", "max"),
        f"a total is a sum, which is no {question.agg}. Remove one.",
    )
    refuse("level" in spec.entity, '"level" is a column of the totals. Rename that part of the entity, with `from`.')
    refuse([] in question.totals, "a level needs a column. Write `all` for the sum of all series.")
    for part in (part for parts in question.totals for part in parts if part not in (ALL, *spec.entity)):
        field = field_named(spec, part)
        column = column_named(spec, *field)
        is_attribute = column.type in ("id", "category") and entity_link(spec, field.table) and not column.sensitive
        refuse(
            not is_attribute, f'"{part}" is no attribute of a series. Name a category or an id that is not sensitive.'
        )
        refuse(
            field.column in ("level", "prediction", *OWN_COLUMNS),
            f'"{field.column}" is a column of the totals. Rename it.',
        )


def _check_holidays(question: ForecastQuestion) -> None:
    from holidays import country_holidays

    try:
        country_holidays(*question.holiday_place.values())
    except NotImplementedError:
        message = f'no holidays are known for "{question.holidays}". Use ISO codes, like US or DE-BY.'
        raise SpecError(("predict", "holidays"), message) from None
