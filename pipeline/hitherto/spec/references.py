"""Checks that the parts of a spec fit each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter

from hitherto.derived.check import check_derivations
from hitherto.encoders.check import check_encoders
from hitherto.errors import suggest
from hitherto.features.aggregations import AGGREGATIONS, DATES
from hitherto.kinds.time_to_event.registry import check_time_to_event
from hitherto.models.registry import check_models
from hitherto.spec.base import Misfit
from hitherto.spec.expression import Expression
from hitherto.spec.features import Aggregate, Encoded, Function, inputs_of
from hitherto.spec.forecast import check_forecast
from hitherto.spec.links import (
    Field,
    clock_of,
    column_named,
    entity_link,
    group_column,
    group_of,
    join_columns,
    listing_tables,
    lookup_source,
    pointed_at,
    table_named,
)
from hitherto.spec.operations import check_tenants
from hitherto.spec.predict import WindowQuestion
from hitherto.spec.quality import check_expect
from hitherto.spec.root import Spec

OUTPUT_COLUMNS = ("as_of", "occurrence", "label", "label_known_at", "observed", "model", "prediction", "cutoff")
OPTIONS_OF_ONE_AGGREGATION = ("q", "n", "half_life", "longitude", "among")


def check_references(spec: Spec) -> None:
    """Raises a `Misfit` at the first name that points to nothing, or setting that contradicts another."""
    _check_tables(spec)
    _check_question(spec)
    _check_population(spec)
    _check_features(spec)
    check_tenants(spec)
    check_expect(spec.expect, spec.tables)
    wanted = spec.cutoffs
    for early, late in (("start", "end"), ("start", "score_from"), ("score_from", "end")):
        if getattr(wanted, early) and getattr(wanted, late) and getattr(wanted, early) > getattr(wanted, late):
            raise Misfit(("cutoffs", late), f"is before {early}, {getattr(wanted, early)}. Change one of them.")
    if spec.predict.kind == "forecast":
        check_forecast(spec)
    if spec.predict.kind == "time_to_event":
        check_time_to_event(spec)
    check_derivations(spec)
    check_encoders(spec)
    check_models(spec)


@contextmanager
def _at(*place: str) -> Iterator[None]:
    """Gives the errors inside their place in the file."""
    try:
        yield
    except Misfit:
        raise
    except ValueError as error:
        raise Misfit(place, str(error)) from None


def _refuse(condition: object, message: str) -> None:
    if condition:
        raise ValueError(message)


def _check_tables(spec: Spec) -> None:
    for name, table in spec.tables.items():
        with _at("tables", name):
            _refuse("." in name or "/" in name or "\\" in name, "a table's name has no dots or slashes. Rename it.")
        for column, declared in table.columns.items():
            with _at("tables", name, "columns", column):
                if column in spec.entity:
                    _refuse(declared.type not in ("id", "category"), "is part of the entity, so its type must be id.")
                    _refuse(declared.known, "is part of the entity, so it cannot be hidden. Remove `known`.")
                if declared.to:
                    pointed_at(spec, name, column)
                if declared.lookup and (source := lookup_source(spec, name, column)):
                    original = column_named(spec, *source)
                    _refuse(original.lookup, f"{source} is itself a lookup. Name the column that it comes from.")
                    _refuse(original.type != declared.type, f"{source} has type {original.type}. Use the same.")
                    _refuse(original.sensitive and not declared.sensitive, f"{source} is sensitive. Say so here too.")
                    _refuse(declared.is_date, "a lookup cannot be a date. Use a feature with `via` instead.")
                    _check_joins(spec, name, column)
    for name, table in spec.tables.items():
        with _at("tables", name, "where"):
            _check_condition(spec, name, table.where)
        with _at("tables", name, "time"):
            if table.parent and table.time:
                _refuse(not column_named(spec, *table.time.split(".", 1)).is_date, "must be a date column.")
    with _at("entity"):
        for part in spec.entity:
            columns = {column for table in spec.tables.values() for column in table.columns}
            _refuse(part not in columns, f'no table has a column "{part}". {suggest(part, sorted(columns))}')
            _refuse(part in OUTPUT_COLUMNS, f'"{part}" is a column of the results. Rename it, with `from: {part}`.')


def _check_joins(spec: Spec, table: str, column: str) -> None:
    source = lookup_source(spec, table, column)
    for ours, theirs in join_columns(spec, table, column).items() if source else ():
        _check_visible(spec, Field(table, ours))
        _check_visible(spec, Field(source.table, theirs))  # type: ignore[union-attr]


def _check_visible(spec: Spec, field: Field) -> None:
    hidden_with = clock_of(spec, *field)
    _refuse(hidden_with, f"{field} is not known until {hidden_with}, so rows cannot be grouped or linked by it.")


def _check_condition(spec: Spec, table: str, where: Expression | None) -> None:
    for name in where.names if where else ():
        if name not in spec.tables[table].columns:
            hint = suggest(name, spec.tables[table].columns)
            raise ValueError(f'table "{table}" has no column "{name}". {hint} Text goes in quotes: \'{name}\'.')


def _check_has_entity(spec: Spec, table: str) -> None:
    absent = [part for part in spec.entity if part not in entity_link(spec, table)]
    _refuse(absent, f'table "{table}" needs the entity\'s column "{"".join(absent[:1])}". Declare it there.')


def _check_question(spec: Spec) -> None:
    question = spec.predict
    with _at("predict", "of"):
        table = table_named(spec, question.table)
        declared = column_named(spec, question.table, question.column) if question.column else None
        _refuse(not entity_link(spec, question.table), f'table "{question.table}" has no column of the entity.')
        is_timed = not table.static or clock_of(spec, question.table, question.column)
        _refuse(not is_timed, f'"{question.table}" is static, so it holds no events. Give it a `time`.')
        if question.kind == "event":
            _refuse(not declared or declared.is_date, "name a number, flag or category to predict: table.column.")
            _refuse(table.static, f'"{question.table}" is static, so its rows have no instant. Give it a `time`.')
            _refuse(
                table.ahead and declared and not declared.known, "a table of plans shows its label early. Add `known`."
            )
    with _at("predict", "where"):
        _check_condition(spec, question.table, question.where)
    if isinstance(question, WindowQuestion):
        with _at("predict", "agg"):
            _check_aggregation(question.agg, declared.type if declared else None, question.of)
            aggregation = AGGREGATIONS[question.agg]
            is_label = aggregation.is_label and aggregation.needs in (None, "where") and question.agg != "concat"
            gives_date = (
                declared and declared.is_date and question.agg in ("first", "last", "previous", "min", "max", "mode")
            )
            _refuse(not is_label or gives_date, f"{question.agg} of {question.of} cannot be a label. Try any or count.")
    with _at("predict", "at" if question.kind != "event" else "of"):
        if spec.row_table:
            _check_has_entity(spec, spec.row_table)
            _refuse(spec.cutoffs.points, "rows are made from events, so `cutoffs.points` has no use. Remove it.")
        if at := getattr(question, "at", None):
            name, _, column = at.partition(".")
            is_timed = column_named(spec, name, column).is_date if column else not spec.tables[name].static
            _refuse(not is_timed, f'"{at}" has no time. Name a timed table, or a date column.')
    with _at("predict", "given"):
        _check_given(spec)


def _check_given(spec: Spec) -> None:
    for name in spec.given:
        _refuse(not spec.row_table, "only rows made from events have columns of their own. Set `at`, or remove this.")
        assert spec.row_table
        declared, question = column_named(spec, spec.row_table, name), spec.predict
        clock = clock_of(spec, spec.row_table, name)
        _refuse(f"{spec.row_table}.{name}" == question.of, f'"{name}" is what is predicted. Remove it.')
        _refuse(declared.sensitive, f'"{name}" is sensitive, so it cannot reach a model. Remove it.')
        _refuse(declared.lookup or "." in name, f'"{name}" is looked up. Write a feature for it instead.')
        _refuse(name in OUTPUT_COLUMNS, f'"{name}" is a column of the results. Rename it, with `from: {name}`.')
        is_now = clock is None or f"{spec.row_table}.{clock}" == getattr(question, "at", None)
        _refuse(not is_now, f'"{name}" is not known until {clock}, which is after the prediction. Remove it.')


def _check_population(spec: Spec) -> None:
    population = spec.population
    if population is None:
        with _at("entity"):
            _refuse(not listing_tables(spec), "no table has every part of the entity. Declare them in one.")
        return
    with _at("population", "of"):
        table = table_named(spec, population.of)
        _check_has_entity(spec, population.of)
    with _at("population", "within"):
        _refuse(population.within and table.static, f'"{population.of}" is static, so nobody was ever seen lately.')
    with _at("population", "where"):
        _check_condition(spec, population.of, population.where)
    with _at("population", "until"):
        if population.until:
            _refuse(not column_named(spec, population.of, population.until).is_date, "must be a date column.")
            is_start = population.until in (table.time, table.recorded)
            _refuse(is_start, "every spell would end as it begins, leaving nobody. Name the date that ends one.")


def _check_features(spec: Spec) -> None:
    key = spec.tables[spec.row_table].key if spec.row_table else []
    pivots = tuple(f"{name}_" for name, each in spec.features.items() if isinstance(each, Aggregate) and each.pivot)
    stored = [name for name, feature in spec.features.items() if not isinstance(feature, Encoded)]
    for name, feature in spec.features.items():
        with _at("features", name):
            _refuse(name in (*OUTPUT_COLUMNS, *spec.entity, *spec.given, *key), "a column has this name. Rename it.")
            _refuse("." in name and name != getattr(feature, "of", None), "a feature's name has no dots. Rename it.")
            if isinstance(feature, Aggregate):
                _check_aggregate(spec, name, feature)
            elif isinstance(feature, Function):
                table_named(spec, feature.of)
            for other in inputs_of(feature):
                if other.partition(".")[0] in spec.tables and "." in other:
                    _check_aggregate(spec, name, Aggregate(of=other, agg="last"))
                elif not isinstance(feature, Encoded) and other not in (*stored, *spec.given, "as_of"):
                    # The columns of a pivot and the automatic features have no names until the data is read.
                    is_named_later = other.startswith(pivots) or (spec.automatic and other not in spec.features)
                    _refuse(not is_named_later, f'there is no stored feature "{other}". {suggest(other, stored)}')
    try:
        TopologicalSorter({name: inputs_of(spec.features[name]) for name in stored}).prepare()
    except CycleError as error:
        circle = error.args[1]
        raise Misfit(("features", circle[0]), f"depends on itself: {' -> '.join(circle)}. Break the circle.") from None


def _check_aggregation(agg: str, column_type: str | None, of: str) -> None:
    _refuse(agg not in AGGREGATIONS, f'there is no aggregation "{agg}". {suggest(agg, AGGREGATIONS)}')
    takes = AGGREGATIONS[agg].takes
    types = " or ".join(sorted(each for each in takes if each)) or "a whole table"
    found = f"has type {column_type}" if column_type else "is a whole table"
    _refuse(column_type not in takes, f'{agg} takes {types}, and "{of}" {found}. Name another table.column.')


def _check_aggregate(spec: Spec, name: str, feature: Aggregate) -> None:
    with _at("features", name, "of"):
        table = table_named(spec, feature.table)
        declared = column_named(spec, feature.table, feature.column) if feature.column else None
        if feature.column:
            _check_joins(spec, feature.table, feature.column)
            is_looked_up = lookup_source(spec, feature.table, feature.column)
            _refuse(is_looked_up and declared and declared.is_date, "a date cannot be read through a link. Use `via`.")
    with _at("features", name, "agg"):
        _check_aggregation(feature.agg, declared.type if declared else None, feature.of)
    with _at("features", name, "where"):
        _check_condition(spec, feature.table, feature.where)

    needs = AGGREGATIONS[feature.agg].needs
    _refuse(
        needs and getattr(feature, needs) is None and not (needs == "where" and feature.pivot),
        f"{feature.agg} needs `{needs}`. Add it.",
    )
    for option in OPTIONS_OF_ONE_AGGREGATION:
        users = " or ".join(agg for agg, each in AGGREGATIONS.items() if each.needs == option)
        _refuse(getattr(feature, option) is not None and option != needs, f"`{option}` goes with agg: {users}.")
    _refuse(feature.range and feature.agg != "days_since", "ranges go with agg: days_since.")
    _refuse(feature.agg == "attrition" and not feature.window, "attrition needs a `window`. Add one, such as 1y.")
    _refuse(sum(map(bool, (feature.by, feature.via, feature.among))) > 1, "use only one of by, via and among.")
    _refuse(feature.among and (feature.offset or feature.next), "peers are compared now. Remove offset and next.")
    if feature.next or AGGREGATIONS[feature.agg].looks_ahead:
        _refuse(feature.window or feature.offset, "this looks forward, so it takes `next`, not window or offset.")
        is_ahead = table.ahead or (declared and declared.known == "ahead")
        _refuse(not is_ahead, f'"{feature.of}" is never known early. Only `ahead` tables and `known: ahead` dates are.')
    is_timeless = table.static and not clock_of(spec, feature.table, feature.column)
    _refuse(
        is_timeless and feature.window and feature.agg != "attrition",
        f'"{feature.table}" is static, so no window holds its rows.',
    )

    own = [feature.column, feature.pivot, feature.longitude, *(feature.where.names if feature.where else ())]
    fields = [Field(feature.table, column) for column in own if column]
    if feature.pivot:
        _refuse(
            column_named(spec, feature.table, feature.pivot).type not in ("id", "category"), "pivot takes a category."
        )
    if feature.longitude:
        _refuse(
            clock_of(spec, *fields[0]) != clock_of(spec, feature.table, feature.longitude),
            "the two coordinates must be known together.",
        )
    if group := group_of(spec, feature):
        _refuse(column_named(spec, *group).type in DATES, f"{group} is a date. Group by an id or a category.")
        _refuse(
            not entity_link(spec, group.table), f'"{group.table}" has no column of the entity, so nobody is in {group}.'
        )
        fields += [group, *([Field(feature.table, column)] if (column := group_column(spec, feature, group)) else [])]
        for field in fields[len([column for column in own if column]) :]:
            _check_visible(spec, field)
    if not entity_link(spec, feature.table) and not (feature.by or feature.via):
        has_ids = any(column.type == "id" for column in table.columns.values())
        _refuse(
            has_ids or feature.among,
            f'"{feature.table}" has no column of the entity. Add `by: everyone`, or `by` a column that links them.',
        )
    for field in fields:
        _refuse(column_named(spec, *field).sensitive, f"{field} is sensitive, so it cannot reach a model. Remove this.")
