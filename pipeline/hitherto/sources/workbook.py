"""Excel workbooks. openpyxl shows error cells, and whether a cell is a date or a time at midnight."""

import warnings
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, time
from fnmatch import fnmatchcase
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
from hitherto.sources.headers import HEADER_WITHIN, Wanted, find_columns, find_header
from hitherto.sources.raw import Part, ReadOptions, Sheets, one_type


def read_sheets(path: Path, label: str, options: ReadOptions) -> Sheets:
    """The sheets that match `sheet`, or else the one that has the wanted columns. With none wanted, every sheet."""
    wanted, sheet, numbers = options.wanted, options.sheet, options.numbers
    try:
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),  # About styles and extensions.
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheets = {each.title: each for each in book.worksheets}
            # Excel allows no *, ? or bracket in a sheet's name, so a name matches only itself.
            found = {title: _header(sheets[title], wanted) for title in sheets if fnmatchcase(title, sheet or "*")}
            if sheet and not found:
                raise InputError(f'{label}: there is no sheet "{sheet}". {suggest(sheet, sheets)}')
            return {
                title: _read_sheet(sheets[title], found[title][0], f"{label}[{title}]", wanted, numbers)
                for title in (found if sheet else _likeliest(found, wanted, label))
            }
    except (BadZipFile, ZlibError, KeyError, ValueError, ParseError) as error:
        raise InputError(f"{label}: not a readable workbook ({error}). Save it again, without a password.") from None


def _likeliest(found: dict[str, tuple[int, int]], wanted: Wanted, label: str) -> list[str]:
    most = max(matches for _, matches in found.values())
    titles = [title for title, (_, matches) in found.items() if matches >= (most if wanted else 1)]
    if wanted and len(titles) > 1 and most == len(set(wanted.values())):
        raise InputError(
            f"{label}: the sheets {', '.join(titles)} all have the columns. Name one in `sheet`, or several with *."
        )
    return titles[:1] if wanted else titles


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
