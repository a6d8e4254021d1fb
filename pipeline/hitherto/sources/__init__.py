"""Reading each table's declared columns from its source, with the values as the source has them."""

from typing import TYPE_CHECKING

from hitherto.lazy import lazy_exports
from hitherto.sources.secrets import redact

if TYPE_CHECKING:
    from hitherto.sources.raw import RawTable
    from hitherto.sources.signatures import source_signature
    from hitherto.sources.sources import read_table

__all__ = ["RawTable", "read_table", "redact", "source_signature"]

# Imported on use, so that the command line can redact a message without pandas.
__getattr__ = lazy_exports(__name__, RawTable="raw", read_table="sources", source_signature="signatures")
