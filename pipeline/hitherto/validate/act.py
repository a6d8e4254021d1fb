"""Checks that `act` fits the features and the tables."""

from hitherto.spec.base import placed_at, refuse
from hitherto.spec.links import Field, clock_of, column_named, entity_link
from hitherto.spec.root import Spec
from hitherto.spec.shown import shown_behind, shown_field, shown_input
from hitherto.validate.features import check_stored

ACTION_COLUMNS = ("value", "gain", "control")
_KEPT_FROM_MODELS = "is in act.show, so it cannot reach a model."


def check_act(spec: Spec) -> None:
    if not spec.act:
        return
    with placed_at("act"):
        for name in (*spec.entity, *(spec.tables[spec.row_table].key if spec.row_table else ())):
            refuse(name in ACTION_COLUMNS, f'"{name}" is a column of actions.csv. Rename yours, with `from: {name}`.')
    for setting, expression in spec.act.expressions.items():
        with placed_at("act", setting):
            for name in expression.names:
                check_stored(spec, name)
    for index, name in enumerate(spec.act.show):
        with placed_at("act", "show", index):
            refuse(name in spec.act.show[:index], f'"{name}" is listed twice. Remove one.')
            if field := shown_field(spec, name):
                _check_shown(spec, field)
            else:
                check_stored(spec, name)
    for name, feature in spec.features.items():
        with placed_at("features", name):
            field = shown_input(spec, feature)
            refuse(field, f'{field} {_KEPT_FROM_MODELS} To have both, show the feature "{name}" instead.')
    for name in spec.given:
        with placed_at("predict", "given"):
            field = shown_behind(spec, Field(str(spec.row_table), name))
            refuse(field, f'{field} {_KEPT_FROM_MODELS} To have both, show "{name}", without its table.')


def _check_shown(spec: Spec, field: Field) -> None:
    table = spec.tables[field.table]
    refuse(column_named(spec, *field).sensitive, f"{field} is sensitive, so it cannot be on the list. Remove it.")
    refuse(field.column in spec.entity, f'"{field.column}" is on the list already. Remove it.')
    refuse(
        not entity_link(spec, field.table),
        f'"{field.table}" has no column of the entity. Reach it through an id, as table.link.{field.column}.',
    )
    if field.table == spec.row_table:
        refuse(field.column in table.key, f'"{field.column}" is on the list already. Remove it.')
        clock = clock_of(spec, *field)
        is_outcome = spec.predict.of == str(field) or (clock and f"{field.table}.{clock}" != spec.predict.row_events)
        refuse(is_outcome, f"{field} is not known until after the prediction. Remove it.")
