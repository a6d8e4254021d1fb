"""The types of source: how each is recognised, read, and asked whether it has changed."""

from dataclasses import dataclass
from pathlib import PurePath

from hitherto.lazy import Lazy

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
_file_protocols = Lazy("fsspec:available_protocols")


@dataclass(frozen=True)
class SourceType:
    suffixes: tuple[str, ...]
    parse: Lazy | None = None
    """For a format of file: takes an open file, its label and the `ReadOptions`, and gives its tables by sheet."""
    magic: bytes | None = None
    """The first bytes of such a file, for one whose name does not end in a suffix above."""
    read: Lazy = Lazy("hitherto.sources.files:read_files")
    """Takes the spec, a table's name and its earlier rows, and gives the `RawTable`."""
    state: Lazy = Lazy("hitherto.sources.signatures:files_state")
    """Takes the spec, a table's name and `quick`, and gives a value that changes when the rows do."""


SOURCE_TYPES = {
    "csv": SourceType((".csv", ".tsv"), Lazy("hitherto.sources.delimited:read_delimited")),
    "parquet": SourceType((".parquet", ".pq"), Lazy("hitherto.sources.parquet:read_parquet"), b"PAR1"),
    "workbook": SourceType((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), Lazy("hitherto.sources.workbook:read_sheets")),
    "database": SourceType(
        (".db", ".sqlite", ".sqlite3", ".duckdb"),
        read=Lazy("hitherto.sources.sql:read_rows"),
        state=Lazy("hitherto.sources.database_state:database_state"),
    ),
}
CSV, DATABASE = SOURCE_TYPES["csv"], SOURCE_TYPES["database"]


def source_type(location: str) -> SourceType | None:
    """The type that a path or URL shows by its name. A URL that fsspec does not know is a database's."""
    if "://" in location and location.partition(":")[0] not in _file_protocols():
        return DATABASE
    suffix = uncompressed(PurePath(file_name(location))).suffix.lower()
    return next((each for each in SOURCE_TYPES.values() if suffix in each.suffixes), None)


def file_name(location: str) -> str:
    return PurePath(location.partition("?")[0] if location.startswith(("http://", "https://")) else location).name


def uncompressed(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
