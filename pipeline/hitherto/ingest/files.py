"""Sources that are files: a path or a glob."""

import glob
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hitherto.errors import InputError, suggest
from hitherto.ingest.delimited import read_delimited
from hitherto.ingest.headers import Wanted
from hitherto.ingest.parquet import read_parquet
from hitherto.ingest.raw import Part
from hitherto.ingest.secrets import expand, redact

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zst", ".7z")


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


def read_file(
    path: Path,
    label: str,
    wanted: Wanted,
    numbers: Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> dict[str | None, tuple[pd.DataFrame, Part]]:
    """The file's table; a workbook's by sheet."""
    suffix = path.suffix.lower()
    if suffix in UNREAD:
        raise InputError(f"{label}: {suffix} files are not read. Save it as .xlsx, .csv or .parquet.")
    try:
        if not path.stat().st_size:
            raise InputError(f"{label}: the file is empty. Export it again.")
        if suffix in WORKBOOKS:
            from hitherto.ingest.workbook import read_sheets

            return {**read_sheets(path, label, wanted, sheet, numbers)}
        if suffix in PARQUET:
            return {None: read_parquet(path, label, wanted, numbers)}
        return {None: read_delimited(path, label, wanted, encoding)}
    except OSError as error:
        problem = redact(error.strerror or str(error))
    raise InputError(f"{label}: cannot be read: {problem}. Check the file, or export it again.")


def file_state(path: Path) -> tuple[int, ...]:
    """What any write changes, even one that keeps the size and puts the modification time back."""
    state = path.stat()
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns
