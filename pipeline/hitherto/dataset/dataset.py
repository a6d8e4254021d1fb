"""Reads and cleans a spec's tables, each once. Nothing heavy is imported until one is needed."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from hitherto.dataset.tenants import MixedTable, spec_of, tenant_folder, with_tenant_column
from hitherto.errors import HithertoError, InputError, suggest
from hitherto.spec import Spec
from hitherto.store import Store, digest

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.clean import Cleaned
    from hitherto.history import History
    from hitherto.kinds.base import Kind
    from hitherto.sources import RawTable


class Dataset:
    """The data of a project, or of one of its tenants, as the sources had it at one moment."""

    def __init__(self, spec: Spec, tables: "Mapping[str, pd.DataFrame] | None" = None) -> None:
        self.spec = spec
        self.frames = dict(tables or {})
        self.tenant: str | None = None
        self.cursor_rows: dict[str, pd.DataFrame] = {}
        """For each table with a `cursor`: an earlier run's rows until the source is read, and then all of them."""
        self._parent: Dataset | None = None
        self._mixed: dict[str, MixedTable] = {}
        for name in self.frames:
            if name not in spec.tables:
                raise InputError(f'tables: the spec has no table "{name}". {suggest(name, spec.tables)}')

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {' '.join(filter(None, (self.spec.name, self.tenant)))}>"

    def tenants(self, out: str | Path | None = None) -> list[str]:
        """Their names, or none. Names found in the data are remembered in an output folder that exists."""
        tenants = self.spec.tenants
        if not tenants or tenants.sources or tenants.names:
            return list(tenants.sources or dict.fromkeys(tenants.names)) if tenants else []
        store, token = Store(self.output(out)), digest([self.spec.model_dump(), self.signature])
        known = store.read_json("tenants.json")
        if known and known["token"] == token:
            return known["names"]
        private = [name for name in self.spec.tables if name not in tenants.shared]
        names = sorted({tenant for name in private for tenant in self._mixed_table(name).tenants})
        if not names:
            raise InputError(f'tenants.column: no row names a tenant in "{tenants.column}". Check the sources.')
        if store.fs.exists(store.root):
            with suppress(HithertoError):
                store.write_json("tenants.json", {"token": token, "names": names})
        return names

    def for_tenant(self, name: str) -> Self:
        """The project of one tenant, which sees no other tenant's rows."""
        tenants = self.spec.tenants
        if not tenants:
            raise InputError(f'there is no tenant "{name}": the spec has no `tenants`.')
        if (listed := tenants.sources or tenants.names) and name not in listed:
            raise InputError(f'there is no tenant "{name}". {suggest(name, listed)}')
        if tenants.sources and (private := [table for table in self.frames if table not in tenants.shared]):
            raise InputError(f'tables: every tenant would get the frame "{private[0]}". List it under tenants.shared.')
        project = type(self)(spec_of(self.spec, name), self.frames)
        project.tenant, project._parent = name, self if tenants.column else None
        return project

    def require_one_tenant(self) -> None:
        if self.spec.tenants:
            raise InputError("tenants: each has its own data and models. Choose one, with project.for_tenant(name).")

    def output(self, out: str | Path | None = None) -> str:
        """The path or URL of the project's store. A tenant's is a folder in it."""
        root = str(self.spec.folder / "output" / self.spec.name if out is None else out)
        return root if self.tenant is None else f"{root.rstrip('/')}/{tenant_folder(self.tenant)}"

    @cached_property
    def signature(self) -> list[str]:
        """The state of the sources and the clock. It is taken before any read, so that no later change is missed."""
        return self._parent.signature if self._parent else self.take_signature(quick=False)

    def take_signature(self, quick: bool) -> list[str]:
        """`quick` costs a database server less, and may notice a change later."""
        from hitherto.sources import source_signature

        clock = datetime.now(ZoneInfo(self.spec.timezone))
        sources = [
            uuid.uuid4().hex if name in self.frames else source_signature(self.spec, name, quick)
            for name in self.spec.tables
        ]
        return [f"{clock:%Y-%m-%d %H}" if self.spec.complete_until == "now" else f"{clock:%Y-%m-%d}", *sources]

    @cached_property
    def cleaned(self) -> "dict[str, Cleaned]":
        from hitherto.clean import clean_tables

        self.require_one_tenant()
        return clean_tables(self.spec, {name: self._raw(name) for name in self.spec.tables})

    @cached_property
    def history(self) -> "History":
        from hitherto.history import History

        return History(self.spec, {name: cleaned.table for name, cleaned in self.cleaned.items()})

    @cached_property
    def kind(self) -> "Kind":
        from hitherto.features.conditions import check_conditions
        from hitherto.kinds import kind_of

        check_conditions(self.history)
        return kind_of(self.history)

    def _raw(self, name: str) -> "RawTable":
        parent = self._parent
        if parent and parent.spec.tenants and name not in parent.spec.tenants.shared:
            return parent._mixed_table(name).of(str(self.tenant))
        raw = self._read(self.spec, name)
        if self.spec.tables[name].cursor and name not in self.frames:
            self.cursor_rows[name] = raw.frame
        return raw

    def _mixed_table(self, name: str) -> MixedTable:
        if name not in self._mixed:
            self._mixed[name] = MixedTable(self.spec, self._read(with_tenant_column(self.spec), name))
        return self._mixed[name]

    def _read(self, spec: Spec, name: str) -> "RawTable":
        from hitherto.sources import read_table

        _ = self.signature
        return read_table(spec, name, self.frames.get(name), self.cursor_rows.get(name))
