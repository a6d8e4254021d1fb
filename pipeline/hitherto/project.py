"""The Python API."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from hitherto.errors import HithertoError, InputError, suggest
from hitherto.spec import Spec
from hitherto.validate import read_spec

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.clean import Cleaned
    from hitherto.history import History
    from hitherto.kinds.base import Kind
    from hitherto.results.results import Results
    from hitherto.runner import Runner
    from hitherto.runner.tenants import MixedTable
    from hitherto.sources import RawTable


def load(source: str | Path | Mapping[str, Any], tables: "Mapping[str, pd.DataFrame] | None" = None) -> "Project":
    """The project in a YAML file, or in a dict of the same shape. A frame in `tables` replaces that table's source."""
    return Project(read_spec(source), tables)


class Project:
    """A spec and its data. Each source is read once, when it is first needed: load again to see later changes."""

    def __init__(self, spec: Spec, tables: "Mapping[str, pd.DataFrame] | None" = None) -> None:
        self.spec = spec
        self.frames = dict(tables or {})
        self.tenant: str | None = None
        self.cursor_rows: dict[str, pd.DataFrame] = {}
        """For each table with a `cursor`: an earlier run's rows until the source is read, and then all of them."""
        self._parent: Project | None = None
        self._mixed: dict[str, MixedTable] = {}
        for name in self.frames:
            if name not in spec.tables:
                raise InputError(f'tables: the spec has no table "{name}". {suggest(name, spec.tables)}')

    def __repr__(self) -> str:
        return f"<Project {' '.join(filter(None, (self.spec.name, self.tenant)))}>"

    def features(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        """Any frame of entity and `as_of`: those rows, in that order, with their features."""
        return self.kind.with_features(rows)

    def labels(self, month: Any) -> "pd.DataFrame":
        """The rows of a cutoff such as "2024-01", with their labels as they are known now."""
        from hitherto.runner.on_demand import instant_of

        kind = self.kind
        return kind.labels(kind.rows(kind.calendar.cutoff(instant_of(month, kind))))

    def backtest(self, out: str | Path | None = None) -> "Results":
        """Predicts and scores every cutoff. With `out`, the work is stored there, and only what is stale is redone."""
        with self._runner(out) as runner:
            runner.run_all(report=False)
            return runner.results()

    def predict(self, at: Any = None, out: str | Path | None = None) -> "pd.DataFrame":
        """Scores at any instant with the latest model from before it. Default: as far as the data is complete."""
        with self._runner(out) as runner:
            return runner.predict(at)

    def tenants(self, out: str | Path | None = None) -> list[str]:
        """Their names, or none. Names found in the data are remembered in an output folder that exists."""
        tenants = self.spec.tenants
        if not tenants or tenants.sources or tenants.names:
            return list(tenants.sources or dict.fromkeys(tenants.names)) if tenants else []
        from hitherto.store import Store, digest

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

    def for_tenant(self, name: str) -> "Project":
        """The project of one tenant, which sees no other tenant's rows."""
        from hitherto.runner.tenants import spec_of

        tenants = self.spec.tenants
        if not tenants:
            raise InputError(f'there is no tenant "{name}": the spec has no `tenants`.')
        if (listed := tenants.sources or tenants.names) and name not in listed:
            raise InputError(f'there is no tenant "{name}". {suggest(name, listed)}')
        if tenants.sources and (private := [table for table in self.frames if table not in tenants.shared]):
            raise InputError(f'tables: every tenant would get the frame "{private[0]}". List it under tenants.shared.')
        project = Project(spec_of(self.spec, name), self.frames)
        project.tenant, project._parent = name, self if tenants.column else None
        return project

    def require_one_tenant(self) -> None:
        if self.spec.tenants:
            raise InputError("tenants: each has its own data and models. Choose one, with project.for_tenant(name).")

    def output(self, out: str | Path | None = None) -> str:
        """The path or URL of the project's store. A tenant's is a folder in it."""
        from hitherto.runner.tenants import tenant_folder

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

    def _mixed_table(self, name: str) -> "MixedTable":
        from hitherto.runner.tenants import MixedTable, with_tenant_column

        if name not in self._mixed:
            self._mixed[name] = MixedTable(self.spec, self._read(with_tenant_column(self.spec), name))
        return self._mixed[name]

    def _read(self, spec: Spec, name: str) -> "RawTable":
        from hitherto.sources import read_table

        _ = self.signature
        return read_table(spec, name, self.frames.get(name), self.cursor_rows.get(name))

    @contextmanager
    def _runner(self, out: str | Path | None) -> Iterator["Runner"]:
        """A runner that tells no one. Without `out`, its store is in memory, and ends with it."""
        from hitherto.runner import Runner

        runner = Runner(self, f"memory://{uuid.uuid4().hex}" if out is None else out, announce=False)
        try:
            yield runner
        finally:
            if out is None and runner.store.fs.exists(runner.store.root):
                runner.store.fs.rm(runner.store.root, recursive=True)
