"""The rows of earlier runs, kept for each table with a `cursor`, so that only newer ones are fetched."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import quote

from hitherto.sources.secrets import expand
from hitherto.spec import Spec
from hitherto.store import Store, digest
from hitherto.store.formats import from_parquet, to_parquet

if TYPE_CHECKING:
    import pandas as pd


def applies(spec: Spec, name: str) -> bool:
    """A table whose old rows may be filled in or overwritten is read whole, since that need not move its cursor."""
    table = spec.tables[name]
    is_filled_in = any(table.hidden_with(column) for column in table.columns if column != table.cursor)
    decides_outcomes = spec.predict.table == name and (spec.predict.column or spec.predict.where)
    decides_members = spec.population and spec.population.of == name and spec.population.where
    return bool(table.cursor) and not (is_filled_in or decides_outcomes or decides_members or table.keep_history)


def earlier_rows(store: Store, spec: Spec, name: str) -> "pd.DataFrame | None":
    if content := store.read(_path(spec, name)):
        with suppress(ValueError, OSError):  # A damaged file only costs a full read.
            return from_parquet(content)
    return None


def keep_rows(store: Store, spec: Spec, rows: "dict[str, pd.DataFrame]") -> None:
    paths = {_path(spec, name): frame for name, frame in rows.items()}
    for path, frame in paths.items():
        store.write(path, to_parquet(frame))
    for path in store.files("rows").keys() - paths.keys():
        if re.fullmatch(r"rows/[^/]+-[0-9a-f]{16}\.parquet", path):
            store.remove(path)


def _path(spec: Spec, name: str) -> str:
    """Rows from another source, query or list of columns are never appended to."""
    table = spec.tables[name]
    origin = [expand(str(table.source), f"tables.{name}.source"), str(spec.folder), table.model_dump()]
    return f"rows/{quote(name, safe='')}-{digest(origin)[:16]}.parquet"
