"""What the `window`, `event` and `time_to_event` kinds ask of their outcome."""

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.errors import suggest
from hitherto.spec.base import placed_at, refuse
from hitherto.spec.expression import Expression
from hitherto.spec.expression_types import type_of
from hitherto.spec.features import Aggregate, Encoded, Formula, inputs_of, with_inputs
from hitherto.spec.links import column_named
from hitherto.spec.predict import WindowQuestion
from hitherto.spec.root import Spec
from hitherto.spec.rows import event_time
from hitherto.validate.features import OUTPUT_COLUMNS, check_aggregation, check_features, result_type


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
    if question.condition:
        with placed_at("predict", "is"):
            _check_is(spec, Aggregate(of=question.of, agg=question.agg), question.condition)


def _check_is(spec: Spec, value: Aggregate, condition: Expression) -> None:
    refuse("value" not in condition.names, "must be a condition on the aggregate, such as value > 100.")
    given = {name: column_named(spec, str(spec.row_table), name).type for name in spec.given if spec.row_table}
    stored = {name: each for name, each in spec.features.items() if not isinstance(each, Encoded)}
    stored = {name: each for name, each in stored.items() if not (isinstance(each, Aggregate) and each.pivot)}
    # The automatic features are chosen by the labels, so the labels cannot depend on them.
    for name in [
        *condition.names,
        *(name for each in with_inputs(stored, condition.names).values() for name in inputs_of(each)),
    ]:
        is_known = name in ("value", "as_of", *given, *stored) or ("." in name and name not in condition.names)
        refuse(not is_known, f'"{name}" is not a feature that you wrote under `features`. {suggest(name, stored)}')
    check_features(spec)
    types = given | {"as_of": "timestamp", "value": result_type(spec, value)}
    for name, feature in with_inputs(stored, condition.names).items():
        if isinstance(feature, Aggregate | Formula):
            types.setdefault(name, result_type(spec, feature) if isinstance(feature, Aggregate) else "number")
    if types.keys() >= set(condition.names):  # Only the data tells what a derivation or a function gives.
        refuse(type_of(condition, types) != "flag", f'"{condition}" is no yes or no. Compare it, as in value > 100.')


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
    with placed_at("predict", "lead"):
        _check_lead(spec)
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


def _check_lead(spec: Spec) -> None:
    table, lead = spec.tables[spec.predict.table], spec.predict.row_lead
    if not lead:
        return
    refuse(
        event_time(spec) in OUTPUT_COLUMNS, f'"{event_time(spec)}" is a column of the results. Rename it, with `from`.'
    )
    refuse(
        ((table.key and table.recorded) or table.versioned) and not table.ahead,
        f"a revision made in the last {lead.words} would reach the prediction. Give the table `ahead: true`, so that "
        "each event is seen as it was planned at the time.",
    )
    if not isinstance(table.ahead, bool):
        refuse(lead.days > table.ahead.days, f"the events are known only {table.ahead} ahead. Shorten this.")
