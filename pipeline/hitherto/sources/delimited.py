"""CSV files and their relatives. Every value is read as text."""

import csv
import io
import lzma
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from hitherto.catalog.sources import COMPRESSIONS
from hitherto.errors import InputError
from hitherto.sources.headers import HEADER_WITHIN, find_columns, find_header
from hitherto.sources.raw import Part, ReadOptions, Sheets

SEPARATORS = (",", ";", "\t", "|")
LONGEST_FIELD = 2**30


def read_delimited(path: Path, label: str, options: ReadOptions) -> Sheets:
    content = _utf8(path, label, options.encoding)
    top = [line.decode() for line in islice(io.BytesIO(content), HEADER_WITHIN)]
    csv.field_size_limit(LONGEST_FIELD)
    heads = {each: [_fields(line, each) for line in top] for each in SEPARATORS}
    found = {each: find_header(rows, options.wanted) for each, rows in heads.items()}
    separator = max(SEPARATORS, key=lambda each: (found[each][1], len(heads[each][found[each][0]])))
    above = found[separator][0]
    header = heads[separator][above]
    columns = find_columns(header, options.wanted, f"{label}:{above + 1}")
    start = sum(len(line.encode()) for line in top[: above + 1])
    frame = _read_regular(content, start, separator, len(header), columns, above + 2)
    ragged: dict[int, str] = {}
    if frame is None:
        frame, ragged = _read_irregular(content[start:].decode(), separator, header, columns, above + 2, label)
    return {"": (frame, Part(label, len(frame), semicolons=separator == ";", ragged=ragged))}


def _fields(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _utf8(path: Path, label: str, encoding: str) -> bytes:
    """The file's text, with one kind of line end and none at the end."""
    try:
        with path.open("rb") as file:
            content = fsspec.compression.compr[COMPRESSIONS.get(path.suffix.lower())](file, mode="rb").read()
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{label}:{line}: the byte {error.object[error.start]:#04x} is not {encoding} text. "
            "Set the table's `encoding`, or init's --encoding (Windows writes cp1252 or utf-16), or save it as UTF-8."
        ) from None
    except (EOFError, IndexError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        raise InputError(f"{label}: cannot be unpacked: {error}. Export it again.") from None
    except LookupError:
        raise InputError(f'{label}: "{encoding}" is not an encoding. Write one like utf-8 or cp1252.') from None
    del content
    if text[:100].count("\0") > 10:
        raise InputError(f"{label}:1: this is not {encoding} text. Set the table's `encoding`, or save it as UTF-8.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    if not re.search(r"[^\s,;|]", text):
        raise InputError(f"{label}: the file is empty. Export it again.")
    return text.encode()


def _read_regular(
    content: bytes, start: int, separator: str, width: int, columns: dict[str, int], first_line: int
) -> pd.DataFrame | None:
    """Arrow's quick reading, where each line is one full row. None for any other file."""
    if f'{separator} "'.encode() in content or content.count(b'"', content.rfind(b"\n")) % 2:
        return None
    fields = sorted({str(position) for position in columns.values()})
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            pyarrow.csv.ReadOptions(column_names=[str(position) for position in range(width)], block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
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


def _read_irregular(
    body: str, separator: str, header: list[str], columns: dict[str, int], first_line: int, label: str
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Row by row, to keep each row's line among empty rows and quoted line breaks. Also gives `Part.ragged`."""
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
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
