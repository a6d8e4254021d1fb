"""Reading each table's declared columns from its source, with the values as the source has them."""

from typing import TYPE_CHECKING

from hitherto.ingest.secrets import redact
from hitherto.lazy import imported_on_use

if TYPE_CHECKING:
    from hitherto.ingest.raw import RawTable
    from hitherto.ingest.signatures import source_signature
    from hitherto.ingest.sources import read_table

__all__ = ["RawTable", "read_table", "redact", "source_signature"]

# Imported on use, so that the command line can redact a message without pandas.
_HOMES = {"RawTable": "raw", "read_table": "sources", "source_signature": "signatures"}
__getattr__ = imported_on_use(__name__, _HOMES)
