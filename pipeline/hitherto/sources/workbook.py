"""Spreadsheets: Excel's formats and OpenDocument's, read by calamine."""

import io
from datetime import date, datetime, time
from fnmatch import fnmatchcase
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from hitherto.errors import InputError, suggest
from hitherto.sources.headers import HEADER_WITHIN, Wanted, find_header
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import Part, Sheets
from hitherto.sources.workbook_xml import Markup

DAYS_FROM_1900_TO_1904 = 1462


def read_sheets(content: IO[bytes], label: str, options: ReadOptions) -> Sheets:
    """The sheets that match `sheet`, or else the one that has the wanted columns. With none wanted, every sheet."""
    stored = content.read()
    try:
        markup = Markup(stored, label)
        with CalamineWorkbook.from_filelike(io.BytesIO(stored)) as book:
            titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            # Excel allows no *, ? or bracket in a sheet's name, so a name matches only itself.
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=not markup.is_ods)
                for title in titles
                if fnmatchcase(title, options.sheet or "*")
            }
        if not sheets:
            raise InputError(f'{label}: there is no sheet "{options.sheet}". {suggest(str(options.sheet), titles)}')
        found = {
            title: find_header(_rows(sheet, markup, HEADER_WITHIN)[0], options.wanted)
            for title, sheet in sheets.items()
        }
        return {
            title: _read_sheet(sheets[title], found[title][0], f"{label}[{title}]", options, markup)
            for title in (found if options.sheet else _likeliest(found, options.wanted, label))
        }
    except (CalamineError, KeyError, ParseError) as error:
        fix = (
            "Delete the rows and columns past the table"
            if "limit" in str(error)
            else "Save it again, without a password"
        )
        raise InputError(f"{label}: not a readable workbook ({error}). {fix}.") from None


def _likeliest(found: dict[str, tuple[int, int]], wanted: Wanted, label: str) -> list[str]:
    most = max(matches for _, matches in found.values())
    titles = [title for title, (_, matches) in found.items() if matches >= (most if wanted else 1)]
    if wanted and len(titles) > 1 and most == len(set(wanted.values())):
        raise InputError(
            f"{label}: the sheets {', '.join(titles)} all have the columns. Name one in `sheet`, or several with *."
        )
    return titles[:1] if wanted else titles


def _rows(sheet: Any, markup: Markup, count: int | None = None) -> tuple[list[list[Any]], list[int]]:
    """The rows, with a merged cell's value in each row that it spans; and which of them hold a value of their own."""
    rows = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True, empty_as_none=True)
    filled = [index for index, row in enumerate(rows) if any(cell is not None and str(cell).strip() for cell in row)]
    for (top, left), (bottom, _) in () if markup.is_ods else sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows, filled


def _read_sheet(sheet: Any, above: int, label: str, options: ReadOptions, markup: Markup) -> tuple[pd.DataFrame, Part]:
    rows, filled = _rows(sheet, markup)
    positions = options.positions(rows[above] if rows else (), f"{label}:{above + 1}")
    body = [index for index in filled if index > above]
    may_be_timed = [position for name, position in positions.items() if options.column(name).type != "date"]
    marks = markup.cells(sheet.name, any(type(row[at]) is date for at in may_be_timed for row in rows))
    columns = {}
    for name, position in positions.items():
        place = f'{label}: "{name}"'
        cells = {index: rows[index][position] for index in body}
        if uncalculated := [index for index in marks.uncalculated.get(position, ()) if index > above]:
            if options.wanted is None:
                continue  # A draft leaves the column out.
            raise InputError(
                f'{label}:{uncalculated[0] + 1}: "{name}" is a formula that was never calculated, so it has no value. '
                "Open the workbook in a spreadsheet program, recalculate it and save it."
            )
        if markup.hides_merged_rows and options.wanted and None in cells.values():
            raise InputError(f"{place} has empty cells, which may be merged ones. Save the .ods file as .xlsx.")
        if markup.is_binary and any(isinstance(cell, datetime) for cell in cells.values()):
            timed = body  # Their formats are not known, but among times of day, a whole day is a midnight.
        else:
            timed = marks.timed.get(position, [])
        cells |= {index: datetime.combine(cells[index], time()) for index in timed if type(cells.get(index)) is date}
        values = _values(list(cells.values()))
        if options.column(name).format == "excel":
            values = _counted_from_1900(values, markup, place)
        columns[name] = options.typed(name, values, label)
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(body)))
    return frame.set_axis(pd.Index(body, dtype=int) + 1), Part(label, len(frame))


def _values(cells: list[Any]) -> list[Any]:
    """Errors as they are shown, such as `#REF!`. A spreadsheet has only floats, so whole ones become integers."""
    whole = all(cell.is_integer() and abs(cell) < 2**53 for cell in cells if isinstance(cell, float))
    conversions: dict[type, Any] = {CellError: lambda cell: cell.value, float: int if whole else float}
    return [conversions[type(cell)](cell) if type(cell) in conversions else cell for cell in cells]


def _counted_from_1900(values: list[Any], markup: Markup, place: str) -> list[Any]:
    """Old Macs count a workbook's days from 1904. Calamine allows for that only in cells that look like dates."""
    if markup.from_1904 is None and any(type(value) in (int, float) for value in values):
        raise InputError(f"{place} counts days from a year that is not known. Format it as dates, or save as .xlsx.")
    shift = DAYS_FROM_1900_TO_1904 if markup.from_1904 else 0
    return [value + shift if type(value) in (int, float) else value for value in values]
