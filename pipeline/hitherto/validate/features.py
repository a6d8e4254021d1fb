"""Checks that each line of `features` fits the tables."""

from graphlib import CycleError, TopologicalSorter

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.errors import suggest
from hitherto.spec.base import SpecError, placed_at, refuse
from hitherto.spec.expression import Expression
from hitherto.spec.expression_types import type_of
from hitherto.spec.features import EVERYONE, Aggregate, Encoded, Function, inputs_of
from hitherto.spec.links import (
    Field,
    clock_of,
    column_named,
    entity_link,
    group_column,
    group_of,
    join_columns,
    lookup_source,
    table_named,
)
from hitherto.spec.root import Spec
from hitherto.spec.rows import row_times

OUTPUT_COLUMNS = ("as_of", "occurrence", "label", "label_known_at", "observed", "model", "prediction", "cutoff")
OPTIONS_OF_ONE_AGGREGATION = ("q", "n", "half_life", "longitude", "among")


def check_features(spec: Spec) -> None:
    key = spec.tables[spec.row_table].key if spec.row_table else []
    stored = [name for name, feature in spec.features.items() if not isinstance(feature, Encoded)]
    for name, feature in spec.features.items():
        with placed_at("features", name):
            refuse(
                name in (*OUTPUT_COLUMNS, *spec.entity, *spec.given, *row_times(spec), *key),
                "a column has this name. Rename it.",
            )
            refuse("." in name and name != getattr(feature, "of", None), "a feature's name has no dots. Rename it.")
            if isinstance(feature, Aggregate):
                _check_aggregate(spec, name, feature)
            elif isinstance(feature, Function):
                table_named(spec, feature.of)
            for other in inputs_of(feature):
                if other.partition(".")[0] in spec.tables and "." in other:
                    _check_aggregate(spec, name, Aggregate(of=other, agg="last"))
                elif not isinstance(feature, Encoded):
                    check_stored(spec, other)
    try:
        TopologicalSorter({name: inputs_of(spec.features[name]) for name in stored}).prepare()
    except CycleError as error:
        circle = error.args[1]
        raise SpecError(
            ("features", circle[0]), f"depends on itself: {' -> '.join(circle)}. Break the circle."
        ) from None


def check_stored(spec: Spec, name: str) -> None:
    """Raises a `ValueError` unless an expression over a row's features can read this name."""
    pivots = tuple(f"{own}_" for own, each in spec.features.items() if isinstance(each, Aggregate) and each.pivot)
    stored = [own for own, feature in spec.features.items() if not isinstance(feature, Encoded)]
    # The columns of a pivot and the automatic features have no names until the data is read.
    is_named_later = name.startswith(pivots) or (spec.automatic and name not in spec.features)
    if name not in (*stored, *spec.given, *row_times(spec)) and not is_named_later:
        raise ValueError(f'there is no stored feature "{name}". {suggest(name, stored)}')


def check_aggregation(agg: str, column_type: str | None, of: str) -> None:
    if agg not in AGGREGATIONS:
        raise ValueError(f'there is no aggregation "{agg}". {suggest(agg, AGGREGATIONS)}')
    takes = AGGREGATIONS[agg].takes
    types = " or ".join(sorted(each for each in takes if each)) or "a whole table"
    found = f"has type {column_type}" if column_type else "is a whole table"
    refuse(column_type not in takes, f'{agg} takes {types}, and "{of}" {found}. Name another table.column.')


def result_type(spec: Spec, feature: Aggregate) -> str:
    gives = AGGREGATIONS[feature.agg].gives
    return column_named(spec, feature.table, str(feature.column)).type if gives == "value" else gives


def check_joins(spec: Spec, table: str, column: str) -> None:
    source = lookup_source(spec, table, column)
    if source:
        for ours, theirs in join_columns(spec, table, column).items():
            check_visible(spec, Field(table, ours))
            check_visible(spec, Field(source.table, theirs))


def check_visible(spec: Spec, field: Field) -> None:
    if clock := clock_of(spec, *field):
        when = spec.tables[field.table].when_seen(clock)
        hint = " If it is known with its event, add it to `given`." if field.table == spec.row_table else ""
        raise ValueError(f"{field} is not known until {when}, so rows cannot be grouped or linked by it.{hint}")


def check_condition(spec: Spec, table: str, where: Expression | None, through_links: bool = False) -> None:
    """With `through_links`, it may read `link.column` of the row that an id points to."""
    types = spec.tables[table].types
    for name in where.names if where else ():
        if "." in name:
            refuse(
                not through_links, f'"{name}" is in another table. Add it to "{table}" as a `lookup`, and name that.'
            )
            declared = column_named(spec, table, name)
            refuse(declared.is_date, "a date cannot be read through a link. Use `via`.")
            check_joins(spec, table, name)
            types[name] = declared.type
        elif name not in spec.tables[table].columns:
            hint = suggest(name, spec.tables[table].columns)
            raise ValueError(f'table "{table}" has no column "{name}". {hint} Text goes in quotes: \'{name}\'.')
    if where:
        type_of(where, types, "number")


def check_summary(spec: Spec, place: tuple[str, ...], feature: Aggregate) -> None:
    """What a feature and a roll-up's column have in common."""
    with placed_at(*place, "of"):
        table_named(spec, feature.table)
        declared = column_named(spec, feature.table, feature.column) if feature.column else None
        if declared and feature.column:
            check_joins(spec, feature.table, feature.column)
            is_looked_up = lookup_source(spec, feature.table, feature.column)
            refuse(is_looked_up and declared.is_date, "a date cannot be read through a link. Use `via`.")
    with placed_at(*place, "agg"):
        check_aggregation(feature.agg, declared.type if declared else None, feature.of)
    with placed_at(*place, "where"):
        check_condition(spec, feature.table, feature.where, through_links=True)
    _check_options(spec, feature)


def _check_aggregate(spec: Spec, name: str, feature: Aggregate) -> None:
    check_summary(spec, ("features", name), feature)
    _check_reach(spec, feature)
    if feature.per:
        _check_per(spec, feature, feature.per)

    own = [
        feature.column,
        feature.pivot,
        feature.longitude,
        feature.per,
        *(feature.where.names if feature.where else ()),
    ]
    for field in (*(Field(feature.table, column) for column in own if column), *_checked_groups(spec, feature)):
        refuse(column_named(spec, *field).sensitive, f"{field} is sensitive, so it cannot reach a model. Remove this.")


def _check_options(spec: Spec, feature: Aggregate) -> None:
    needs = AGGREGATIONS[feature.agg].needs
    if needs and not (needs == "where" and feature.pivot):
        refuse(getattr(feature, needs) is None, f"{feature.agg} needs `{needs}`. Add it.")
    for option in OPTIONS_OF_ONE_AGGREGATION:
        users = " or ".join(agg for agg, each in AGGREGATIONS.items() if each.needs == option)
        refuse(getattr(feature, option) is not None and option != needs, f"`{option}` goes with agg: {users}.")
    refuse(feature.range and feature.agg != "days_since", "ranges go with agg: days_since.")
    if feature.pivot:
        is_named = column_named(spec, feature.table, feature.pivot).type in ("id", "category")
        is_plain = all(part.isidentifier() for part in feature.pivot.split("."))
        refuse(not is_named or not is_plain, "pivot takes a category of the table, or of one that an id points to.")
        check_joins(spec, feature.table, feature.pivot)
    if feature.longitude:
        clocks = {clock_of(spec, feature.table, column) for column in (feature.column, feature.longitude)}
        refuse(len(clocks) > 1, "the two coordinates must be known together. Give them the same `known`.")
    if feature.relative_to:
        is_number = feature.column and column_named(spec, feature.table, feature.column).type in ("number", "flag")
        refuse(not is_number or spec.tables[feature.table].static, "relative_to takes numbers of a timed table.")


def _check_per(spec: Spec, feature: Aggregate, per: str) -> None:
    table, fix = spec.tables[feature.table], "For more, declare a `rollup`."
    others = feature.where, feature.by, feature.via, feature.among, feature.same, feature.relative_to, feature.pivot
    refuse(any(others) or feature.longitude, f"`per` takes only a window and an aggregation. {fix}")
    column_named(spec, feature.table, per)
    is_own = all(name in table.columns for name in (per, feature.column) if name)
    refuse(not is_own or table.static, f"`per` is for a timed table's own columns. {fix}")
    refuse(table.hidden_with(per), f'"{per}" is not known with its row, so rows cannot be grouped by it.')
    is_number = not feature.column or table.columns[feature.column].type in ("number", "flag")
    refuse(
        not is_number or feature.column == per, f"`per` adds up each group's values, so `of` must be a number. {fix}"
    )


def _check_reach(spec: Spec, feature: Aggregate) -> None:
    table = spec.tables[feature.table]
    refuse(feature.agg == "attrition" and not feature.window, "attrition needs a `window`. Add one, such as 1y.")
    refuse(feature.among and (feature.offset or feature.next), "peers are compared now. Remove offset and next.")
    if feature.next or AGGREGATIONS[feature.agg].looks_ahead:
        refuse(feature.window or feature.offset, "this looks forward, so it takes `next`, not window or offset.")
        is_ahead = table.ahead or (
            feature.column and column_named(spec, feature.table, feature.column).known == "ahead"
        )
        refuse(not is_ahead, f'"{feature.of}" is never known early. Only `ahead` tables and `known: ahead` dates are.')
    is_timeless = table.static and not clock_of(spec, feature.table, feature.column)
    refuse(is_timeless and feature.window, f'"{feature.table}" is static, so no window holds its rows. Remove it.')


def _checked_groups(spec: Spec, feature: Aggregate) -> list[Field]:
    """The columns that the feature groups by."""
    refuse(sum(map(bool, (feature.by, feature.via, feature.among))) > 1, "use only one of by, via and among.")
    refuse(feature.same and feature.same not in spec.given, "`same` takes a column that `predict.given` lists.")
    if not entity_link(spec, feature.table) and not (feature.by or feature.via):
        has_ids = any(column.type == "id" for column in spec.tables[feature.table].columns.values())
        fix = "Add `by: everyone`, or `by` a column that links them."
        refuse(has_ids or feature.among, f'"{feature.table}" has no column of the entity. {fix}')

    group = group_of(spec, feature)
    if group:
        refuse(not entity_link(spec, group.table), f'"{group.table}" has no column of the entity to put in a group.')
    own = [feature.same, feature.relative_to, group and group_column(spec, feature, group)]
    fields = [Field(feature.table, column) for column in own if column and column != EVERYONE]
    for field in (fields := [group, *fields] if group else fields):
        check_visible(spec, field)
        refuse(column_named(spec, *field).is_date, f"{field} is a date. Group by an id or a category.")
    return fields
