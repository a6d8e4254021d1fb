"""Guessing each column's type."""

import re

import pandas as pd

from hitherto.clean.quarantine import quoted
from hitherto.clean.spellings import MISSING_UNLESS_A_NAME
from hitherto.draft.dates import DayFirst, as_date
from hitherto.draft.found import FoundColumn, FoundTable, identifier, says
from hitherto.draft.parts import join_times
from hitherto.draft.reader import HALF, MOSTLY, ColumnReader
from hitherto.draft.timing import END_WORDS
from hitherto.errors import InputError
from hitherto.sources.headers import REPEATED
from hitherto.spec.columns import DATES
from hitherto.spec.tables import TableSpec
from hitherto.text import fold
from hitherto.time.calendar import Calendar

NA = "NA"
FEW = 20
"""A column with at most this many distinct values may be a list of choices."""
ID_NAME = r"(?:^|_)(?:id|key|uuid|guid|no|nr|number|sku|ref|upc|ean|gtin|isbn|barcode)$|^id_"
ID_NAME += r"|^(?:cust|emp|user|customer|employee|order)(?:id|no)$|^(?:invoice|order|receipt|ticket|flight)$"
CODE_WORDS = "code|zip|zipcode|postcode|unit|type|category|class|dept|department|region|store|site|team"
PROTECTED_WORDS = "gender|sex|race|ethnicity|religion|disability|pregnant"
_CLOCK = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_DATE_SHAPE = r"\d\d?[/.-](?:\d\d?|\D{3,9})[/.-]\d\d(?:\d\d)?|(?:19|20)\d\d[/.-]\d\d?[/.-]\d\d?|\d\d\D{3}(?:19|20)\d\d"
_NO_DATE = r"\D+|[0/.: -]+|1970-01-01.*|.*\b(?:9999|2999|2099|4712|1900|1899)\b.*"
_NO_NUMBER = r"\D+|-9{3,}"
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?(\d+)|(\d+) ?\+")


def find_types(table: FoundTable, ids: list[str], calendar: Calendar, day_first: DayFirst) -> None:
    """Fills in the table's columns. `ids` are names that the user says are ids."""
    if len(ragged := table.raw.ragged()) > HALF * len(table.raw.frame):
        raise InputError(f"{table.raw.place(min(ragged))}: {ragged[min(ragged)]}. Most lines are so. Export it again.")
    for source_name, raw in table.raw.frame.items():
        name = identifier(source_name, table.columns)
        table.columns[name] = column = _typed(ColumnReader(table, raw, calendar), name, name in ids, day_first)
        _leave_out_if_often_unreadable(name, column)
        if column.type in DATES and re.match(r"\d+[/.-]\d+[/.-]\d", source_name):
            raise InputError(
                f'{table.raw.parts[0].label}: the first row has the date "{source_name}", so there is no header. '
                "Put the columns' names above it."
            )
        if source_name.endswith(REPEATED):
            column.source_name = source_name.removesuffix(REPEATED)
            column.leave_out("shares its header with another column. To use it, rename one in the file")
        if says(name, PROTECTED_WORDS) and column.type in ("category", "flag"):
            column.settings["sensitive"] = True
            column.comment = "never reaches a model; the report compares its groups"
    _read_na_alike(table)
    join_times(table, calendar, day_first)
    # Neither a ragged line nor a copy of a row should cost an id its place as the key.
    values = pd.DataFrame({name: column.values for name, column in table.columns.items()})
    table.keep(values.notna().any(axis=1) & ~values.duplicated())


def _read_na_alike(table: FoundTable) -> None:
    """`NA` may be Namibia, but not in a file that also writes it for a missing number, as R does."""
    numbers = (table.raw.frame[table.columns[name].source_name] for name in table.of_type("number"))
    if any((raw == NA).any() for raw in numbers if raw.dtype.kind not in "iufb"):
        for column in map(table.columns.__getitem__, table.of_type("id", "category")):
            if NA in column.values.cat.categories:
                column.settings["missing"], column.values = NA, column.values.cat.remove_categories(NA)


def _typed(reader: ColumnReader, name: str, is_id: bool, day_first: DayFirst) -> FoundColumn:
    if reader.names.empty:
        return reader.left_out("has no values")
    if is_id or re.search(ID_NAME, name) or str(reader.raw.name).endswith("#"):
        return reader.read(type="id")
    if reader.raw.dtype.kind == "m" or reader.share_like(_CLOCK) == 1:
        return reader.left_out("is a time of day or a duration, which no type reads")
    column = _without_stand_in(reader, name, day_first) or as_date(reader, name, day_first)
    if not column and len(reader.names) <= FEW:
        column = reader.fits(1, type="flag")
    if not column and _is_code(reader):
        column = reader.read(type="id" if len(reader.names) > FEW else "category")
    return column or _as_number(reader, name) or _as_words(reader)


def _is_code(reader: ColumnReader) -> bool:
    """Whether digits name things and count nothing: barcodes, serial numbers, or `C536379` among `536380`."""
    digits = reader.names[reader.names.str.fullmatch(r"\d+")]
    if len(digits) < HALF * len(reader.names):
        return False
    widths = digits.str.len()
    is_lettered = reader.share_like(r"[A-Z]{1,2}-?\d{3,}|\d{5,}[A-Za-z]{1,2}") > 0 and widths.max() >= 4
    is_barcode = widths.min() >= 10 and digits.str.endswith("00").mean() < HALF
    if is_lettered or is_barcode:
        return True
    if widths.min() < 4 or len(digits) <= FEW or len(digits) < MOSTLY * len(reader.names):
        return False
    steps = pd.to_numeric(reader.text.drop_duplicates().astype("str"), errors="coerce").diff().dropna()
    return (steps.abs() == 1).mean() >= MOSTLY


def _as_number(reader: ColumnReader, name: str) -> FoundColumn | None:
    if not reader.share_like(r".*\d.*"):
        return None
    is_named_code = says(name, CODE_WORDS) or reader.share_like(r"0\d+") > 0
    if is_named_code and reader.share_like(r"\d+") == 1 and not says(name, "price|cost|count"):
        return None
    is_few = len(reader.names) <= FEW
    ends = {} if is_few else _open_ends(reader.names)
    column = reader.fits(MOSTLY, type="number", **({"map": ends} if ends else {}))
    # Among a few choices, one that recurs and is no number ("5+", "refused") is a choice like the rest.
    return None if column and is_few and (column.unreadable > 1).any() else column


def _open_ends(names: pd.Index) -> dict[str, int]:
    """`90+` and `<1`, as the numbers that they start from."""
    matches = map(_OPEN_ENDED.fullmatch, names[names.str.contains("[+<>≤≥]")])
    return {match[0]: int(match[1] or match[2]) for match in matches if match}


def _as_words(reader: ColumnReader) -> FoundColumn:
    names = reader.names
    if reader.share_like(_DATE_SHAPE) >= MOSTLY:
        return reader.left_out("looks like dates in a form that is not known. Give it a type and a `format`")
    words = pd.Series(names).str.count(" ").mean() + 1
    if words > 5 and len(names) > FEW:
        return reader.read(type="text")
    if len(names) > max(FEW, reader.text.count() / 2):
        if words == 1 and not names.str.contains("@").any():
            return reader.read(type="id")
        return reader.left_out("differs in most rows, like a name or an address", "text")
    column = reader.read(type="category")
    if names.map(fold).has_duplicates:
        column.settings["fold"], column.comment = True, "some values differ only in case, spaces or accents"
    return column


def _without_stand_in(reader: ColumnReader, name: str, day_first: DayFirst) -> FoundColumn | None:
    """Dates or numbers whose commonest value stands for none: `Present`, `9999-12-31`, `-999`."""
    counts = reader.text.value_counts()
    common = counts.index[0]
    if len(counts) <= FEW or counts.iloc[0] < max(3, 0.02 * counts.sum()) or reader.share_like(r".*\d.*") < HALF:
        return None
    is_no_date, is_no_number = re.fullmatch(_NO_DATE, common), re.fullmatch(_NO_NUMBER, common)
    if not (is_no_date or is_no_number) or common in MISSING_UNLESS_A_NAME:
        return None
    rest = ColumnReader(reader.table, reader.raw, reader.calendar, missing=common)
    # Beside empty dates, a word says something else: that there is a date, but nobody knows it.
    is_word = not re.search(r"\d", common) and reader.text.isna().mean() > 0.02
    if is_no_date and not is_word and (column := as_date(rest, name, day_first)):
        return column
    return rest.fits(type="number") if is_no_number and not says(name, CODE_WORDS) else None


def _leave_out_if_often_unreadable(name: str, column: FoundColumn) -> None:
    """A run would stop at such a column. An end date stays, since the question is probably about it."""
    count, limit = column.unreadable.sum(), TableSpec.model_fields["max_bad_share"].default
    is_end = column.type in DATES and says(name, END_WORDS)
    if count > limit * len(column.values) and column.type != "id" and not (is_end or column.left_out):
        example = quoted(column.unreadable.index[0])
        column.leave_out(f"has values that are no {column.type}, such as {example}, in {count:,} rows")
