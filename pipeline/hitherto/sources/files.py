"""Reading a file, by the format that its name says."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hitherto.errors import InputError
from hitherto.sources.delimited import read_delimited
from hitherto.sources.headers import Wanted
from hitherto.sources.parquet import read_parquet
from hitherto.sources.raw import Part
from hitherto.sources.secrets import redact

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zst", ".7z")


def read_file(
    path: Path,
    label: str,
    wanted: Wanted,
    numbers: Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> dict[str, tuple[pd.DataFrame, Part]]:
    """The file's tables by sheet. Other formats have one, without a name."""
    suffix = path.suffix.lower()
    if suffix in UNREAD:
        raise InputError(f"{label}: {suffix} files are not read. Save it as .xlsx, .csv or .parquet.")
    try:
        if not path.stat().st_size:
            raise InputError(f"{label}: the file is empty. Export it again.")
        if suffix in WORKBOOKS:
            from hitherto.sources.workbook import read_sheets

            return read_sheets(path, label, wanted, sheet, numbers)
        if suffix in PARQUET:
            return {"": read_parquet(path, label, wanted, numbers)}
        return {"": read_delimited(path, label, wanted, encoding)}
    except OSError as error:
        problem = redact(error.strerror or str(error))
    raise InputError(f"{label}: cannot be read: {problem}. Check the file, or export it again.")
