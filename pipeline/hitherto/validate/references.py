"""Checks that the parts of a spec fit each other."""

from hitherto.catalog.kinds import KINDS
from hitherto.errors import suggest
from hitherto.spec.base import SpecError, placed_at, refuse
from hitherto.spec.links import (
    clock_of,
    column_named,
    entity_link,
    listing_tables,
    lookup_source,
    pointed_at,
    table_named,
)
from hitherto.spec.root import Spec
from hitherto.validate.act import check_act
from hitherto.validate.derivations import check_derivations
from hitherto.validate.derived_tables import check_build_order
from hitherto.validate.encoders import check_encoders
from hitherto.validate.features import (
    OUTPUT_COLUMNS,
    check_condition,
    check_features,
    check_joins,
)
from hitherto.validate.models import check_models


def check_references(spec: Spec) -> None:
    """Raises a `SpecError` at the first name that points to nothing, or setting that contradicts another."""
    _check_tables(spec)
    check_build_order(spec)
    _check_question(spec)
    _check_population(spec)
    check_features(spec)
    _check_tenants(spec)
    _check_expect(spec)
    wanted = spec.cutoffs
    for early, late in (("start", "end"), ("start", "score_from"), ("score_from", "end")):
        if getattr(wanted, early) and getattr(wanted, late) and getattr(wanted, early) > getattr(wanted, late):
            raise SpecError(("cutoffs", late), f"is before {early}, {getattr(wanted, early)}. Change one of them.")
    check_derivations(spec)
    check_encoders(spec)
    check_models(spec)
    check_act(spec)


def _check_tables(spec: Spec) -> None:
    for name, table in spec.tables.items():
        with placed_at("tables", name):
            refuse("." in name or "/" in name or "\\" in name, "a table's name has no dots or slashes. Rename it.")
        for column, declared in table.columns.items():
            with placed_at("tables", name, "columns", column):
                if column in spec.entity:
                    refuse(declared.type not in ("id", "category"), "is part of the entity, so its type must be id.")
                    refuse(table.hidden_with(column), "is part of the entity, so it cannot be hidden. Remove `known`.")
                if declared.to:
                    pointed_at(spec, name, column)
                if declared.lookup and (source := lookup_source(spec, name, column)):
                    original = column_named(spec, *source)
                    refuse(original.lookup, f"{source} is itself a lookup. Name the column that it comes from.")
                    refuse(original.type != declared.type, f"{source} has type {original.type}. Use the same.")
                    refuse(original.sensitive and not declared.sensitive, f"{source} is sensitive. Say so here too.")
                    refuse(declared.is_date, "a lookup cannot be a date. Use a feature with `via` instead.")
                    check_joins(spec, name, column)
    for name, table in spec.tables.items():
        with placed_at("tables", name, "where"):
            check_condition(spec, name, table.where)
        with placed_at("tables", name, "time"):
            if table.parent and table.time:
                refuse(not column_named(spec, *table.time.split(".", 1)).is_date, "must be a date column.")
                is_read = spec.tables[table.parent].is_from_source(table.time.partition(".")[2])
                refuse(not is_read, "must be a date of that table's own source, and not of a roll-up or a lookup.")
    with placed_at("entity"):
        for part in spec.entity:
            columns = {column for table in spec.tables.values() for column in table.columns}
            refuse(part not in columns, f'no table has a column "{part}". {suggest(part, sorted(columns))}')
            is_taken = part in (*OUTPUT_COLUMNS, "rank", "reasons")
            refuse(is_taken, f'"{part}" is a column of the results. Rename it, with `from: {part}`.')


def _check_has_entity(spec: Spec, table: str) -> None:
    absent = [part for part in spec.entity if part not in entity_link(spec, table)]
    refuse(absent, f'table "{table}" needs the entity\'s column "{"".join(absent[:1])}". Declare it there.')


def _check_has_time(spec: Spec, events: str) -> None:
    name, _, column = events.partition(".")
    has_time = column_named(spec, name, column).is_date if column else not table_named(spec, name).static
    refuse(not has_time, f'"{events}" has no time. Name a timed table, or a date column.')


def _check_question(spec: Spec) -> None:
    question = spec.predict
    with placed_at("predict", "of"):
        table = table_named(spec, question.table)
        if question.column:
            column_named(spec, question.table, question.column)
        refuse(not entity_link(spec, question.table), f'table "{question.table}" has no column of the entity.')
        is_timed = not table.static or clock_of(spec, question.table, question.column)
        refuse(not is_timed, f'"{question.table}" is static, so it holds no events. Give it a `time`.')
    with placed_at("predict", "where"):
        check_condition(spec, question.table, question.where)
    if check := KINDS[question.kind].check:
        check(spec)
    with placed_at("predict", "at" if "at" in question.model_fields_set else "of"):
        if question.row_events and spec.row_table:
            _check_has_entity(spec, spec.row_table)
            refuse(spec.cutoffs.points, "rows are made from events, so `cutoffs.points` has no use. Remove it.")
            _check_has_time(spec, question.row_events)
    with placed_at("predict", "given"):
        _check_given(spec)


def _check_given(spec: Spec) -> None:
    for name in spec.given:
        refuse(not spec.row_table, "only rows made from events have columns of their own. Set `at`, or remove this.")
        assert spec.row_table
        declared = column_named(spec, spec.row_table, name)
        clock = clock_of(spec, spec.row_table, name)
        refuse(declared.sensitive, f'"{name}" is sensitive, so it cannot reach a model. Remove it.')
        table = spec.tables[spec.row_table]
        inputs = {each: column_named(spec, spec.row_table, each) for each in (name, *table.inputs_of(name))}
        is_looked_up = "." in name or any(each.lookup for each in inputs.values())
        refuse(is_looked_up, f'"{name}" is looked up. Write a feature for it instead.')
        refuse(
            any(each.agg not in (None, "first") and not each.vouched for each in inputs.values()),
            f'"{name}" may hold rows that come after the first of their group. If none ever does, say vouched: true.',
        )
        refuse(name in OUTPUT_COLUMNS, f'"{name}" is a column of the results. Rename it, with `from: {name}`.')
        is_now = clock is None or f"{spec.row_table}.{clock}" == spec.predict.row_events
        when = clock and spec.tables[spec.row_table].when_seen(clock)
        refuse(not is_now, f'"{name}" is not known until {when}, which is after the prediction. Remove it.')


def _check_population(spec: Spec) -> None:
    population = spec.population
    if population is None:
        with placed_at("entity"):
            refuse(not listing_tables(spec), "no table has every part of the entity. Declare them in one.")
        return
    with placed_at("population", "of"):
        table = table_named(spec, population.of)
        _check_has_entity(spec, population.of)
    with placed_at("population", "within"):
        refuse(population.within and table.static, f'"{population.of}" is static, so nobody was ever seen lately.')
    with placed_at("population", "where"):
        check_condition(spec, population.of, population.where)
    with placed_at("population", "until"):
        if exits := spec.exits:
            _check_has_entity(spec, exits.table)
            _check_has_time(spec, exits.of)
            is_start = exits.table == population.of and exits.column in (None, table.time, table.recorded)
            refuse(is_start, "every spell would end as it begins, leaving nobody. Name the date that ends one.")


def _check_tenants(spec: Spec) -> None:
    """Every table is either split between the tenants, or shared in so many words."""
    if not spec.tenants:
        return
    with placed_at("tenants", "shared"):
        for name in spec.tenants.shared:
            table_named(spec, name)
    private = [name for name in spec.source_tables if name not in spec.tenants.shared]
    if spec.origin(spec.predict.table) not in private:
        raise SpecError(("tenants", "shared"), f'"{spec.predict.table}" holds the outcomes, so it cannot be shared.')
    for tenant, sources in spec.tenants.sources.items():
        if isinstance(sources, str):
            continue
        place = ("tenants", "sources", tenant)
        for name in sources:
            if name not in private:
                raise SpecError((*place, name), f'"{name}" is not a tenant\'s own table. {suggest(name, private)}')
        for name in private:
            if name not in sources:
                raise SpecError(place, f'has no source for "{name}". Add one, or list the table under tenants.shared.')


def _check_expect(spec: Spec) -> None:
    for index, line in enumerate(spec.expect):
        with placed_at("expect", index, "table"):
            table = table_named(spec, line.table)
        columns = [name for name, column in table.columns.items() if not column.lookup]
        with placed_at("expect", index):
            for name in line.columns:
                refuse(name not in columns, f'table "{line.table}" has no column "{name}". {suggest(name, columns)}')
