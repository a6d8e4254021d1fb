"""What no timestamp backs: the values that the user says were always as they are now."""

from collections.abc import Iterator

from hitherto.checks.traces.subjects import is_list, keys_of
from hitherto.features.inputs import columns_behind
from hitherto.history import History
from hitherto.kinds.base import Kind
from hitherto.spec.features import Aggregate, Derived, inputs_of
from hitherto.spec.links import Field, entity_link, group_of


def taken_on_trust(kind: Kind) -> dict[str, dict[str, str]]:
    """Each feature or given column that rests on the user's word: the tables and columns it trusts, and why."""
    found = {}
    for name in (*kind.spec.given, *kind.features):
        reasons = ((field, _why_trusted(kind.history, field)) for field in sorted(set(_read_by(kind, name))))
        if trusted := {str(field) if field.column else field.table: why for field, why in reasons if why}:
            found[name] = trusted
    return found


def _read_by(kind: Kind, name: str) -> Iterator[Field]:
    """The columns behind a feature, with those that group its rows. A whole table has the column ""."""
    feature = kind.features.get(name)
    if feature is None or not inputs_of(feature):
        yield from columns_behind(kind.spec, kind.features, name)
    if isinstance(feature, Aggregate):
        if not feature.column:
            yield Field(feature.table, "")
        if group := group_of(kind.spec, feature):
            yield group
    elif feature is not None:
        if isinstance(feature, Derived) and (table := feature.options.get("table")):
            yield Field(table.partition(".")[0], "")
        for other in inputs_of(feature):
            if other in kind.features or other in kind.spec.given or "." in other:
                yield from _read_by(kind, other)


def _why_trusted(history: History, field: Field) -> str | None:
    table = history.spec.tables[field.table]
    column = table.columns.get(field.column)
    if field.column in history.spec.entity or (column and table.hidden_with(field.column)):
        return None
    if column and column.vouched:
        return "vouched for"
    if table.static:
        return "in a static table"
    link = list(entity_link(history.spec, field.table).values())
    is_attribute = column and link and field.column != table.time and not (table.snapshots or table.recorded)
    if is_attribute and is_list(keys_of(history, field.table, link)):
        return "in a table with one row for each entity"
    return None
