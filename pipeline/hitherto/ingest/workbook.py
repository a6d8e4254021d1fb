"""Excel workbooks. openpyxl shows error cells, and whether a cell is a date or a time at midnight."""

import warnings
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile
from zlib import error as ZlibError

import openpyxl
import pandas as pd
from openpyxl.styles.numbers import is_datetime

from hitherto.errors import InputError, suggest
from hitherto.ingest.headers import HEADER_WITHIN, Wanted, find_columns, find_header
from hitherto.ingest.raw import Part, one_type


def read_sheets(
    path: Path, label: str, wanted: Wanted, sheet: str | None, numbers: Sequence[str]
) -> dict[str, tuple[pd.DataFrame, Part]]:
    """The named sheet, or else the one that has the wanted columns; every sheet if none are wanted in particular."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),  # About styles and extensions.
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheets = {each.title: each for each in book.worksheets}
            if sheet and sheet not in sheets:
                raise InputError(f'{label}: there is no sheet "{sheet}". {suggest(sheet, sheets)}')
            found = {title: _header(sheets[title], wanted) for title in ([sheet] if sheet else sheets)}
            most = max(matches for _, matches in found.values())
            titles = [title for title, (_, matches) in found.items() if matches >= (most if wanted else 1)]
            if wanted and len(titles) > 1 and most == len(set(wanted.values())):
                raise InputError(f"{label}: the sheets {', '.join(titles)} all have the columns. Name one in `sheet`.")
            return {
                title: _read_sheet(sheets[title], found[title][0], f"{label}[{title}]", wanted, numbers)
                for title in (titles[:1] if wanted else titles)
            }
    except (BadZipFile, ZlibError, KeyError, ValueError, ParseError) as error:
        raise InputError(f"{label}: not a readable workbook ({error}). Save it again, without a password.") from None


def _header(sheet: Any, wanted: Wanted) -> tuple[int, int]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
    return find_header(list(islice(sheet.values, HEADER_WITHIN)), wanted)


def _read_sheet(
    sheet: Any, above: int, label: str, wanted: Wanted, numbers: Sequence[str]
) -> tuple[pd.DataFrame, Part]:
    rows = islice(sheet.rows, above, None)
    columns = find_columns([cell.value for cell in next(rows, ())], wanted, f"{label}:{above + 1}")
    filled = {
        line: [_value(row[position]) if position < len(row) else None for position in columns.values()]
        for line, row in enumerate(rows, above + 2)
        if any(cell.value is not None and str(cell.value).strip() for cell in row)
    }
    frame = pd.DataFrame(
        {name: one_type([row[index] for row in filled.values()], name in numbers) for index, name in enumerate(columns)}
    )
    return frame.set_axis(pd.Index(list(filled), dtype=int)), Part(label, len(frame))


def _value(cell: Any) -> Any:
    value = cell.value
    bare = isinstance(value, datetime) and value.time() == time() and is_datetime(cell.number_format.lower()) == "date"
    return value.date() if bare else value
