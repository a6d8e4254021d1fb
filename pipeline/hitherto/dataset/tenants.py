"""One project for each tenant, split off before any value is parsed or learned."""

import re
from typing import TYPE_CHECKING

from hitherto.errors import InputError
from hitherto.spec import Spec
from hitherto.spec.columns import Column
from hitherto.store import digest

if TYPE_CHECKING:
    from hitherto.sources import RawTable

_TENANT = " tenant"
_PLAIN = re.compile(r"(?!.*__|(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_]{0,59}")


def tenant_folder(name: str) -> str:
    """A folder name that stays inside its parent, and that no other name gets, even where case is ignored."""
    return (
        name
        if _PLAIN.fullmatch(name)
        else f"{re.sub('[^A-Za-z0-9]+', '_', name)[:40].strip('_') or 't'}__{digest(name)[:10]}"
    )


def spec_of(spec: Spec, tenant: str) -> Spec:
    """The spec with this tenant's sources, and no word of any other tenant."""
    assert spec.tenants
    sources = spec.tenants.sources.get(tenant, {})
    if isinstance(sources, str):
        sources = {name: sources for name in spec.source_tables if name not in spec.tenants.shared}
    tables = {
        name: table.model_copy(update={"source": sources.get(name, table.source)})
        for name, table in spec.tables.items()
    }
    return spec.model_copy(update={"tables": tables, "tenants": None})


def with_tenant_column(spec: Spec) -> Spec:
    """The spec that also reads the tenant column of each table that is not shared."""
    assert spec.tenants
    column = {_TENANT: Column.model_validate({"type": "id", "from": spec.tenants.column})}
    tables = {
        name: table if name in spec.tenants.shared else table.model_copy(update={"columns": table.columns | column})
        for name, table in spec.tables.items()
    }
    return spec.model_copy(update={"tables": tables})


class MixedTable:
    """A table that holds the rows of all tenants."""

    def __init__(self, spec: Spec, raw: "RawTable") -> None:
        import pandas as pd

        from hitherto.clean.columns import parse_column
        from hitherto.time.calendar import Calendar

        self.raw = raw
        self.owners: pd.Categorical = parse_column(
            raw.frame[_TENANT], Column(type="id"), Calendar(spec.timezone)
        ).values
        if ragged := raw.ragged():
            first = min(ragged)
            raise InputError(f"{raw.place(first)}: {ragged[first]}, so it could be any tenant's. Mend or remove it.")
        if (unowned := pd.isna(self.owners)).any():
            raise InputError(
                f"{raw.place(int(unowned.argmax()))}: the tenant is empty, so the row could be anyone's. "
                f"Fill it in or remove the row. Such rows: {unowned.sum():,} of {len(unowned):,}."
            )

    @property
    def tenants(self) -> list[str]:
        return list(self.owners.remove_unused_categories().categories)

    def of(self, tenant: str) -> "RawTable":
        return self.raw.take(self.owners == tenant, without=[_TENANT])
