"""CSV files and their relatives. Every value is read as text."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from hitherto.errors import InputError
from hitherto.sources.headers import HEADER_WITHIN, find_header
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import Part, Sheets

SEPARATORS = (",", ";", "\t", "|")
LONGEST_FIELD = 2**30


class _Layout(NamedTuple):
    separator: str
    header: list[str]
    columns: dict[str, int]
    first_line: int
    quoted: bool


def read_delimited(file: IO[bytes], label: str, options: ReadOptions) -> Sheets:
    content = _utf8(file, label, options.encoding)
    top = [line.decode() for line in islice(io.BytesIO(content), HEADER_WITHIN)]
    csv.field_size_limit(LONGEST_FIELD)
    heads = {each: [_record(top[line:], each)[0] for line in range(len(top))] for each in SEPARATORS}
    found = {each: find_header(rows, options.wanted) for each, rows in heads.items()}
    separator = max(SEPARATORS, key=lambda each: (found[each][1], len(heads[each][found[each][0]])))
    above = found[separator][0]
    header, header_lines = _record(top[above:], separator)
    columns = options.positions(header, f"{label}:{above + 1}")
    start, first_line = sum(len(line.encode()) for line in top[: above + header_lines]), above + header_lines + 1
    layout = _Layout(separator, header, columns, first_line, not _has_stray_quote(content, separator, len(header)))
    frame = _read_regular(content, start, layout)
    ragged: dict[int, str] = {}
    if frame is None:
        frame, ragged = _read_irregular(content[start:].decode(), layout, label)
    return {"": (frame, Part(label, len(frame), semicolons=separator == ";", ragged=ragged))}


def _record(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The first row's fields, and how many lines it takes: a quoted field may hold line breaks."""
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        return next(reader, []), reader.line_num
    return next(csv.reader(lines[:1], delimiter=separator, skipinitialspace=True), []), 1


def _has_stray_quote(content: bytes, separator: str, width: int) -> bool:
    """Whether quotes are plain text here, as they are in many files with tabs or bars.

    They are if a field opens a quote and does not end by closing it, though its line and the next are whole rows.
    """
    if separator not in "\t|" or b'"' not in content:
        return False
    mark = separator.encode()
    unclosed = rb'"(?<![^%b\n]")(?!(?:[^"%b\n]|"")*+" *(?:[%b\n]|\Z))' % (mark, mark, mark)
    lines = io.BytesIO(content)
    for quote in re.finditer(unclosed, content):
        lines.seek(content.rfind(b"\n", 0, quote.start()) + 1)
        pair = list(islice(lines, 2))
        may_be_cut_off = len(pair) == 1 and not re.search(b'["%b]' % mark, content[quote.end() :])
        if not may_be_cut_off and all(line.count(mark) == width - 1 for line in pair):
            return True
    return False


def _utf8(file: IO[bytes], label: str, encoding: str) -> bytes:
    """The file's text, with one kind of line end and none at the end."""
    try:
        text = file.read().decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{label}:{line}: the byte {error.object[error.start]:#04x} is not {encoding} text. "
            "Set the table's `encoding`, or init's --encoding (Windows writes cp1252 or utf-16), or save it as UTF-8."
        ) from None
    except LookupError:
        raise InputError(f'{label}: "{encoding}" is not an encoding. Write one like utf-8 or cp1252.') from None
    if text[:100].count("\0") > 10:
        raise InputError(f"{label}:1: this is not {encoding} text. Set the table's `encoding`, or save it as UTF-8.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    if not re.search(r"[^\s,;|]", text):
        raise InputError(f"{label}: the file is empty. Export it again.")
    return text.encode()


def _read_regular(content: bytes, start: int, layout: _Layout) -> pd.DataFrame | None:
    """Arrow's quick reading, where each line is one full row. None for any other file."""
    separator, header, columns, first_line, quoted = layout
    if quoted and (f'{separator} "'.encode() in content or content.count(b'"', content.rfind(b"\n")) % 2):
        return None
    fields = sorted({str(position) for position in columns.values()})
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            pyarrow.csv.ReadOptions(column_names=[str(position) for position in range(len(header))], block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quoted and '"', newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                include_columns=fields, column_types=dict.fromkeys(fields, pa.dictionary(pa.int32(), pa.string()))
            ),
        )
        frame = pd.DataFrame({name: table[str(position)].to_pandas() for name, position in columns.items()}, copy=False)
        blank = pd.Series(True, index=frame.index)
        for _, values in frame.items():
            if blank.any():
                blank &= (values.cat.categories.str.strip() == "")[values.cat.codes]
        if len(frame) == content.count(b"\n", start) + 1 and not blank.any():
            return frame.set_axis(pd.RangeIndex(first_line, first_line + len(frame)))
    return None


def _read_irregular(body: str, layout: _Layout, label: str) -> tuple[pd.DataFrame, dict[int, str]]:
    """Row by row, to keep each row's line among empty rows and quoted line breaks. Also gives `Part.ragged`."""
    separator, header, columns, first_line, quoted = layout
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(body), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    named = max(index for index, name in enumerate(header) if name.strip()) + 1
    rows: dict[int, Sequence[str | None]] = {}
    ragged, line = {}, first_line
    fields: list[str] = []
    try:
        for fields in reader:
            if "".join(fields).strip() not in ("", "```"):
                if len(fields) < named or "".join(fields[len(header) :]).strip():
                    # Nothing says which field is missing or split, so any value may be under the wrong name.
                    rows[line] = [None] * len(columns)
                    ragged[line] = f"the header has {len(header)} fields, and this line has {len(fields)}"
                    if len(fields) > named:
                        ragged[line] += f" (a value that holds {separator!r} needs quotes)"
                else:
                    rows[line] = [fields[position] for position in columns.values()]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f'{label}:{line}: a quote is out of place ({error}). Close it, or double it: "".') from None
    if 1 < len(fields) < named and (last := max(rows, default=0)) in ragged:
        raise InputError(
            f"{label}:{last}: {ragged[last]}. It is the last, so the file may be cut off. "
            "Export it again, or remove the line."
        )
    lines = pd.Index(list(rows), dtype=int)
    return pd.DataFrame(list(rows.values()), index=lines, columns=list(columns), dtype="str"), ragged
