"""Reading a file, by the format that its name says."""

from pathlib import Path

from hitherto.catalog.sources import CSV, source_type
from hitherto.errors import InputError
from hitherto.sources.locations import find_files
from hitherto.sources.raw import RawTable, ReadOptions, Sheets, join_parts, number_columns
from hitherto.sources.secrets import redact
from hitherto.spec import Spec

UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zst", ".7z")


def read_files(spec: Spec, name: str, earlier: object) -> RawTable:
    table = spec.tables[name]
    options = ReadOptions(table.source_columns, number_columns(table), table.encoding, table.sheet)
    files = find_files(str(table.source), spec.folder, f"tables.{name}.source")
    read = [each for path, label in files.items() for each in read_file(path, label, options).values()]
    return RawTable(name, join_parts([rows for rows, _ in read], options.numbers), tuple(part for _, part in read))


def read_file(path: Path, label: str, options: ReadOptions) -> Sheets:
    named, suffix = source_type(path.name), path.suffix.lower()
    parse = (named or CSV).parse
    if not parse or (not named and suffix in UNREAD):
        raise InputError(f"{label}: {suffix} files are not read. Save it as .xlsx, .csv or .parquet.")
    try:
        if not path.stat().st_size:
            raise InputError(f"{label}: the file is empty. Export it again.")
        return parse(path, label, options)
    except OSError as error:
        problem = redact(error.strerror or str(error))
    raise InputError(f"{label}: cannot be read: {problem}. Check the file, or export it again.")
