"""Where a table's `source` leads: to files, or to a database."""

import glob
from pathlib import Path

from hitherto.catalog.sources import CSV, DATABASE, SourceType, source_type
from hitherto.errors import InputError, suggest
from hitherto.sources.secrets import expand, redact
from hitherto.spec import Spec


def type_of_source(spec: Spec, name: str) -> SourceType:
    table, place = spec.tables[name], f"tables.{name}.source"
    if not table.source:
        raise InputError(f"{place}: give a path or a database URL, or pass a frame: load(spec, tables={{...}}).")
    if table.table or table.query:
        return DATABASE
    if (found := source_type(expand(table.source, place))) is DATABASE:
        raise InputError(f"{place}: a URL or SQLite file is a database, so the table needs `table:` or `query:`.")
    return found or CSV


def find_files(source: str, folder: Path, place: str) -> dict[Path, str]:
    """The files that a source names, in order of name, each with its name for messages."""
    pattern = Path(expand(source, place)).expanduser()
    if (folder / pattern).is_dir():
        raise InputError(f'{place}: "{source}" is a folder. Name a file, or a pattern like "{source}/*.csv".')
    matches = glob.iglob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
    names = [pattern] if (folder / pattern).exists() else sorted(map(Path, matches))
    # Excel keeps a lock file, ~$name.xlsx, beside a workbook that is open.
    names = [name for name in names if (folder / name).is_file() and not name.name.startswith("~$")]
    if not names:
        beside = sorted(path.name for path in (folder / pattern).parent.glob("*"))[:20]
        hint = suggest(pattern.name, beside) if beside else "Paths start at the YAML file's folder."
        raise InputError(redact(f'{place}: no file matches "{source}". {hint}'))
    return {folder / name: redact(name.name if len(names) == 1 else str(name)) for name in names}
