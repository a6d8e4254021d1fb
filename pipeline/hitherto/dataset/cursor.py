"""The rows of earlier runs, kept for each table with a `cursor`, so that only newer ones are fetched."""

from contextlib import suppress
from urllib.parse import quote

import pandas as pd

from hitherto.sources.secrets import expand
from hitherto.spec import Spec
from hitherto.store import Store, digest
from hitherto.store.formats import from_parquet, to_parquet


def earlier_rows(store: Store, spec: Spec) -> dict[str, pd.DataFrame]:
    rows = {}
    for name, table in spec.tables.items():
        if table.cursor and table.source and (content := store.read(_path(spec, name))):
            with suppress(ValueError, OSError):  # A damaged file only costs a full read.
                rows[name] = from_parquet(content)
    return rows


def keep_rows(store: Store, spec: Spec, rows: dict[str, pd.DataFrame]) -> None:
    paths = {_path(spec, name): frame for name, frame in rows.items()}
    for path, frame in paths.items():
        store.write(path, to_parquet(frame))
    for path in store.sizes("rows").keys() - paths.keys():
        store.remove(path)


def _path(spec: Spec, name: str) -> str:
    """Rows from another source, query or list of columns are never appended to."""
    table = spec.tables[name]
    origin = [expand(str(table.source), f"tables.{name}.source"), str(spec.folder), table.model_dump()]
    return f"rows/{quote(name, safe='')}-{digest(origin)[:16]}.parquet"
