"""What a feature reads."""

from collections.abc import Mapping

from hitherto.spec import Spec
from hitherto.spec.features import Aggregate, Derived, Feature, Function, inputs_of
from hitherto.spec.links import Field, entity_link, field_named, group_of, listing_tables, lookup_source
from hitherto.spec.rows import row_times


def columns_behind(spec: Spec, features: Mapping[str, Feature], name: str) -> set[Field]:
    """The source columns whose values a feature, or a given column, summarises or filters by."""
    feature = features.get(name)
    if feature is None:
        fields = set() if name in row_times(spec) else {field_named(spec, name)}
    elif isinstance(feature, Aggregate):
        own = [feature.column, feature.longitude, feature.per, *(feature.where.names if feature.where else ())]
        fields = {Field(feature.table, column) for column in own if column}
    elif isinstance(feature, Function):
        fields = {Field(feature.of, column) for column in spec.tables[feature.of].columns}
    else:
        return set().union(*(columns_behind(spec, features, other) for other in inputs_of(feature)))
    return {lookup_source(spec, *field) or field for field in fields}


def tables_read_across_entities(spec: Spec, features: Mapping[str, Feature]) -> set[str]:
    """The tables in which one entity's features may depend on the rows of another."""
    tables = {column.to for table in spec.tables.values() for column in table.columns.values() if column.to}
    for name, table in spec.tables.items():
        tables |= {source.table for column in table.columns if (source := lookup_source(spec, name, column))}
    for feature in features.values():
        if isinstance(feature, Function):
            tables.add(feature.of)
        elif isinstance(feature, Derived):
            tables |= {value for value in feature.options.values() if isinstance(value, str) and value in spec.tables}
        elif isinstance(feature, Aggregate) and (feature.by or feature.via or feature.among or feature.relative_to):
            group = group_of(spec, feature)
            tables |= {feature.table, *listing_tables(spec), *([group.table] if group else [])}
    # Any timed table may be the one that shows a static table's entity.
    if any(spec.tables[name].static and entity_link(spec, name) for name in tables):
        return set(spec.tables)
    return tables
