"""Reading each table's declared columns from its source, with the values as the source has them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hitherto.ingest.secrets import redact

if TYPE_CHECKING:
    from hitherto.ingest.raw import RawTable
    from hitherto.ingest.signatures import source_signature
    from hitherto.ingest.sources import read_table

__all__ = ["RawTable", "read_table", "redact", "source_signature"]

# Imported on use, so that the command line can redact a message without pandas.
_HOMES = {"RawTable": "raw", "read_table": "sources", "source_signature": "signatures"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hitherto.ingest' has no attribute {name!r}")
    return getattr(import_module(f"hitherto.ingest.{_HOMES[name]}"), name)
