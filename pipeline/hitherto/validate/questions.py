"""What the `window`, `event` and `time_to_event` kinds ask of their outcome."""

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.spec.base import placed_at, refuse
from hitherto.spec.links import column_named
from hitherto.spec.predict import WindowQuestion
from hitherto.spec.root import Spec
from hitherto.validate.features import check_aggregation


def check_window(spec: Spec) -> None:
    question = spec.predict
    assert isinstance(question, WindowQuestion)
    declared = column_named(spec, question.table, question.column) if question.column else None
    with placed_at("predict", "agg"):
        check_aggregation(question.agg, declared.type if declared else None, question.of)
        aggregation = AGGREGATIONS[question.agg]
        is_label = aggregation.is_label and aggregation.needs in (None, "where") and question.agg != "concat"
        gives_date = declared and declared.is_date and question.picks_a_value
        refuse(not is_label or gives_date, f"{question.agg} of {question.of} cannot be a label. Try any or count.")


def check_event(spec: Spec) -> None:
    question, table = spec.predict, spec.tables[spec.predict.table]
    declared = column_named(spec, question.table, question.column) if question.column else None
    with placed_at("predict", "of"):
        refuse(not declared or declared.is_date, "name a number, flag or category to predict: table.column.")
        refuse(table.static, f'"{question.table}" is static, so its rows have no instant. Give it a `time`.')
        refuse(
            table.ahead and not table.hidden_with(str(question.column)),
            "a table of plans shows its label early. Add `known`.",
        )
    with placed_at("predict", "given"):
        refuse(question.column in spec.given, f'"{question.column}" is what is predicted. Remove it.')
        for name in spec.given:
            is_copy = question.column in table.inputs_of(name)
            refuse(is_copy, f'"{name}" is computed from "{question.column}", which is what is predicted. Remove it.')


def check_time_to_event(spec: Spec) -> None:
    question = spec.predict
    with placed_at("predict", "of"):
        refuse(
            question.column and column_named(spec, question.table, question.column).type == "flag",
            f'"{question.of}" is a flag, not an event. Write of: {question.table} and where: {question.column}.',
        )
