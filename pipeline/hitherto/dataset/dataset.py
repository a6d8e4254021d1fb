"""Reads and cleans a spec's tables, each once. Nothing heavy is imported until one is needed."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from hitherto.dataset import cursor
from hitherto.dataset.tenants import MixedTable, spec_of, tenant_folder, with_tenant_column
from hitherto.errors import HithertoError, InputError, suggest
from hitherto.spec import Spec
from hitherto.store import Store, digest
from hitherto.validate import read_spec

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.clean import Cleaned
    from hitherto.dataset.changes import Seen
    from hitherto.dataset.kept import KeptHistory
    from hitherto.history import History
    from hitherto.kinds.base import Kind
    from hitherto.sources import RawTable

REPLAY_AFTER = timedelta(days=183)
"""Data that ends longer ago than this is an archive, whose runs are dated by the data and not by the clock."""
_SEEN = "seen.json"


class Dataset:
    """The data of a project, or of one of its tenants, as the sources had it at one moment."""

    def __init__(self, spec: Spec, tables: "Mapping[str, pd.DataFrame] | None" = None) -> None:
        self.spec = spec
        self.frames = dict(tables or {})
        self.tenant: str | None = None
        self.file: str | None = None
        """The name of the spec's YAML file, if it has one."""
        self._store: Store | None = None
        self._cursor_rows: dict[str, pd.DataFrame] = {}
        self._kept: dict[str, KeptHistory] = {}
        self._seen: dict[str, Seen] = {}
        self._parent: Dataset | None = None
        self._mixed: dict[str, MixedTable] = {}
        for name in self.frames:
            if name not in spec.tables:
                raise InputError(f'tables: the spec has no table "{name}". {suggest(name, spec.tables)}')
            if rollup := spec.tables[name].rollup:
                raise InputError(f'tables: "{name}" is a roll-up, so it takes no frame. Give one for "{rollup.of}".')

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {' '.join(filter(None, (self.spec.name, self.tenant)))}>"

    def tenants(self, out: str | Path | None = None) -> list[str]:
        """The tenants' names. The list is empty where the spec has no `tenants`.

        Parameters
        ----------
        out : str or Path, optional
            The output folder. If it exists, names that are found in the data are remembered there.
        """
        tenants = self.spec.tenants
        if not tenants or tenants.sources or tenants.names:
            return list(tenants.sources or dict.fromkeys(tenants.names)) if tenants else []
        store, token = Store(self.output(out)), digest([self.spec.model_dump(), self.signature])
        known = store.read_json("tenants.json", keys={"token", "names"})
        if known and known["token"] == token:
            return known["names"]
        private = [name for name in self.spec.source_tables if name not in tenants.shared]
        names = sorted({tenant for name in private for tenant in self._mixed_table(name).tenants})
        if not names:
            raise InputError(f'tenants.column: no row names a tenant in "{tenants.column}". Check the sources.')
        if store.fs.exists(store.root) and (known or store.read("tenants.json") is None):
            with suppress(HithertoError):
                store.write_json("tenants.json", {"token": token, "names": names})
        return names

    def for_tenant(self, name: str) -> Self:
        """The project of one tenant, which sees no other tenant's rows.

        Parameters
        ----------
        name : str
            One of the names that `tenants` gives.
        """
        tenants = self.spec.tenants
        if not tenants:
            raise InputError(f'there is no tenant "{name}": the spec has no `tenants`.')
        if (listed := tenants.sources or tenants.names) and name not in listed:
            raise InputError(f'there is no tenant "{name}". {suggest(name, listed)}')
        if tenants.sources and (private := [table for table in self.frames if table not in tenants.shared]):
            raise InputError(f'tables: every tenant would get the frame "{private[0]}". List it under tenants.shared.')
        project = type(self)(spec_of(self.spec, name), self.frames)
        project.tenant, project._parent = name, self if tenants.column else None
        project.file = self.file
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
            for name in self.spec.source_tables
        ]
        return [f"{clock:%Y-%m-%d %H}" if self.spec.complete_until == "now" else f"{clock:%Y-%m-%d}", *sources]

    @cached_property
    def cleaned(self) -> "dict[str, Cleaned]":
        from hitherto.features.rollups import history_of

        self.require_one_tenant()
        raws = {name: self._raw(name) for name in self.spec.source_tables}
        cleaned = self._clean(raws, None)
        if self._kept:
            until = history_of(self.spec, {name: each.table for name, each in cleaned.items()}).complete_until
            if self.spec.complete_until not in (None, "now") or until < datetime.now(UTC) - REPLAY_AFTER:
                return self._clean(raws, until)
        return cleaned

    @cached_property
    def history(self) -> "History":
        from hitherto.features.rollups import history_of

        return history_of(self.spec, {name: cleaned.table for name, cleaned in self.cleaned.items()})

    @cached_property
    def kind(self) -> "Kind":
        from hitherto.kinds import kind_of

        return kind_of(self.history)

    def use_store(self, store: Store | None) -> None:
        """Says where earlier runs left their rows. Without a store, kept history is read from the default one."""
        moved = (store or Store(self.output())).location != (self._store or Store(self.output())).location
        if moved and self._kept:
            for made_from_another_history in ("cleaned", "history", "kind"):
                self.__dict__.pop(made_from_another_history, None)
        self._store = store

    def owner_of(self, store: Store) -> str | None:
        """The YAML file that a store is to belong to. An edited copy of that file is refused, and a renamed one not."""
        ours, theirs = self.file, store.spec_file()
        if not ours or theirs in (None, ours):
            return ours
        try:
            owner, own = (read_spec(self.spec.folder / str(file)) for file in (theirs, ours))
        except InputError:
            return ours
        if owner.name == own.name and owner != own:
            raise InputError(
                f"{store.url('')} holds the results of {theirs}, which {ours} would replace, as both are named "
                f'"{own.name}". Give {ours} a `name` of its own, or another --out.'
            )
        return theirs if owner == own else ours

    def refuse_lost_history(self, store: Store, accept_changes: bool) -> None:
        """Raises `InputError` where a source has lost or rewritten what the last run in this store saw of it."""
        from hitherto.dataset.changes import Seen, compare

        stored = {} if accept_changes else store.read_json(_SEEN) or {}
        history, found = self.history, []
        for name in self.spec.source_tables:
            kept_since = int(self._kept[name].exports.times[0]) if name in self._kept else None
            self._seen[name], changes = compare(history, name, Seen.from_json(stored.get(name)), kept_since)
            found += changes
        if found:
            raise InputError(
                "\n".join(found) + "\nNothing was rebuilt, issued or delivered. If an export is wrong, put the right "
                "one back. If its source drops or overwrites old rows, give the table `keep_history: true`, and run "
                "once on the earlier export if you still have it. If the change is meant, run with --accept-changes."
            )

    def remember(self, store: Store) -> None:
        """Stores what the next run needs of the sources: their history, their summaries, and the rows of cursors."""
        if self._store is store:
            for kept in self._kept.values():
                kept.save(store)
            cursor.keep_rows(store, self.spec, self._cursor_rows)
        store.write_json(_SEEN, self._seen)

    def _clean(self, raws: "dict[str, RawTable]", data_until: "pd.Timestamp | None") -> "dict[str, Cleaned]":
        from hitherto.clean import clean_tables
        from hitherto.dataset.kept import kept_history

        self._kept = {
            name: kept_history(self.spec, self._store or Store(self.output()), raw, data_until)
            for name, raw in raws.items()
            if self.spec.tables[name].keep_history
        }
        raws = raws | {name: kept.raw for name, kept in self._kept.items()}
        cleaned = clean_tables(self.spec, raws, {name: kept.exports for name, kept in self._kept.items()})
        for name, kept in self._kept.items():
            cleaned[name].notes.extend(kept.notes(self.spec))
        return cleaned

    def _raw(self, name: str) -> "RawTable":
        parent = self._parent
        if parent and parent.spec.tenants and name not in parent.spec.tenants.shared:
            return parent._mixed_table(name).of(str(self.tenant))
        if name in self.frames or not cursor.applies(self.spec, name):
            return self._read(self.spec, name)
        raw = self._read(self.spec, name, self._store and cursor.earlier_rows(self._store, self.spec, name))
        self._cursor_rows[name] = raw.frame
        return raw

    def _mixed_table(self, name: str) -> MixedTable:
        if name not in self._mixed:
            self._mixed[name] = MixedTable(self.spec, self._read(with_tenant_column(self.spec), name))
        return self._mixed[name]

    def _read(self, spec: Spec, name: str, earlier: "pd.DataFrame | None" = None) -> "RawTable":
        from hitherto.sources import read_table

        _ = self.signature
        return read_table(spec, name, self.frames.get(name), earlier)
