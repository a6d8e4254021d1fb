"""The columns that `act.show` carries to the list of actions, and keeps from every model."""

from hitherto.spec.dependencies import behind
from hitherto.spec.features import Aggregate, Derived, Feature, inputs_of
from hitherto.spec.links import Field, field_named, group_of
from hitherto.spec.root import Spec


def shown_field(spec: Spec, name: str) -> Field | None:
    """None where the name is that of a model's input, which a row has already."""
    return None if "." not in name and name in (*spec.features, *spec.given) else field_named(spec, name)


def shown_behind(spec: Spec, *fields: Field) -> Field | None:
    """The first shown column that one of these is, or is made from."""
    if not (spec.act and spec.act.show):
        return None
    read = behind(spec, *fields)
    return next((field for name in spec.act.show if (field := shown_field(spec, name)) in read), None)


def is_withheld(spec: Spec, table: str, column: str) -> bool:
    """Whether no model may read a declared column: it is sensitive, or only there to be shown."""
    return spec.tables[table].columns[column].sensitive or bool(shown_behind(spec, Field(table, column)))


def shown_input(spec: Spec, feature: Feature) -> Field | None:
    """A shown column that the feature itself reads, apart from what it reads through other features."""
    paths = [name for name in inputs_of(feature) if "." in name]
    if isinstance(feature, Derived) and (path := feature.options.get("table")):
        table = path.partition(".")[0]
        paths += [path, *(f"{table}.{option}" for option in feature.options.values())]
    named = (Field(*path.partition(".")[::2]) for path in paths)
    fields = [each for each in named if each.table in spec.tables and each.column in spec.tables[each.table].columns]
    if isinstance(feature, Aggregate):
        own = [feature.column, feature.pivot, feature.longitude, feature.per, feature.same]
        own += feature.where.names if feature.where else ()
        fields += [Field(feature.table, column) for column in own if column]
        if feature.relative_to in spec.tables[feature.table].columns:
            fields.append(Field(feature.table, feature.relative_to))
        if group := group_of(spec, feature):
            fields.append(group)
    return shown_behind(spec, *fields)
