"""Guessing each column's type, by trying the readers that a run will use."""

import re
from collections.abc import Callable
from itertools import product
from typing import Any

import pandas as pd

from hitherto.clean.columns import NO_DATES, Parsed, parse_column, with_no_dates
from hitherto.clean.quarantine import quoted
from hitherto.clean.spellings import Unclear
from hitherto.draft.found import FoundColumn, FoundTable, identifier, says
from hitherto.draft.parts import calendar_parts, days_and_clocks
from hitherto.draft.timing import END_WORDS
from hitherto.errors import InputError
from hitherto.sources.headers import REPEATED
from hitherto.sources.raw import side_by_side
from hitherto.spec.tables import DATES, Column, TableSpec
from hitherto.text import fold
from hitherto.time.calendar import Calendar

SAMPLE = 2_000
MOSTLY = 0.9
HALF = 0.5
ID_NAME = r"(?:^|_)(?:id|key|uuid|guid|no|nr|number|sku|ref)$|^id_|^(?:cust|emp|user|customer|employee|order)(?:id|no)$"
CODE_WORDS = "code|zip|zipcode|postcode|unit|type|category|class|dept|department|region|store|site|team"
DATE_WORDS = "date|day|time|timestamp|ts|at|on|when|created|hired|started|left"
MONTH_WORDS = "month|period|yyyymm"
PROTECTED_WORDS = "gender|sex|race|ethnicity|religion|disability|pregnant"
_COUNTED = {"excel": (20_000, 80_000), "unix": (5e8, 5e9), "unix_ms": (5e11, 5e12)}
_NUMERIC_DATE = re.compile(r"\d\d?([/.-])(\d\d?|[A-Za-z]{3})\1(\d{4}|\d\d)( \d\d?:\d\d)?(:\d\d)?( ?[AaPp][Mm])?( UTC)?")
_CLOCK = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_NO_DATE = r"\D+|[0/.: -]+|1970-01-01.*|.*\b(?:9999|2999|2099|4712|1900|1899)\b.*"
_NO_NUMBER = r"\D+|-9{3,}"
_MONTHS = {r"\d{4}[/-]\d\d?": "%Y{}%m", r"\d\d?[/-]\d{4}": "%m{}%Y", r"[A-Za-z]{3}[ -]\d{4}": "%b{}%Y"}
_MONTHS |= {r"[A-Za-z]{3,9} \d{4}": "%B{}%Y"}

DayFirst = Callable[[str], bool]
"""Given a date that could be either, with its place, says whether the day comes first."""


def find_types(table: FoundTable, ids: list[str], calendar: Calendar, day_first: DayFirst) -> None:
    """Fills in the table's columns. `ids` are names that the user says are ids."""
    if len(ragged := table.raw.ragged()) > HALF * len(table.raw.frame):
        raise InputError(f"{table.raw.place(min(ragged))}: {ragged[min(ragged)]}. Most lines are so. Export it again.")
    for source_name, raw in table.raw.frame.items():
        name = identifier(source_name, table.columns)
        reader = _Reader(table, raw.reset_index(drop=True), calendar)
        table.columns[name] = column = reader.column(name, name in ids, day_first)
        if column.type in ("number", *DATES) and not column.left_out:
            reader.leave_out_if_often_unreadable(name, column)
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
    _join_times(table, calendar, day_first)
    # Neither a ragged line nor a copy of a row should cost an id its place as the key.
    values = pd.DataFrame({name: column.values for name, column in table.columns.items()})
    table.keep(values.notna().any(axis=1) & ~values.duplicated())


def _join_times(table: FoundTable, calendar: Calendar, day_first: DayFirst) -> None:
    def reader(parts: list[str]) -> _Reader:
        text = side_by_side([table.raw.frame[table.columns[part].source_name] for part in parts])
        return _Reader(table, text.reset_index(drop=True).rename(" and ".join(parts)), calendar)

    for parts, form in calendar_parts(table):
        if column := reader(parts).fits(type="timestamp" if "%H" in form else "date", format=form):
            table.join(parts, "date", column)
            break
    for parts in days_and_clocks(table):
        if column := reader(parts).date(parts[0], day_first):
            table.join(parts, parts[0], column)


class _Reader:
    def __init__(self, table: FoundTable, raw: pd.Series, calendar: Calendar, missing: str | None = None) -> None:
        self.table, self.raw, self.calendar = table, raw, calendar
        self.sample = raw.iloc[:: max(1, len(raw) // SAMPLE)] if raw.count() > len(raw) / 2 else raw.dropna()
        self.shared = {"missing": missing} if missing else {}
        self.text = self.read(raw, type="category")
        self.names = self.text.cat.categories.difference(NO_DATES)

    def parse(self, raw: pd.Series, **settings: Any) -> Parsed:
        column = with_no_dates(Column(**settings, **self.shared))
        return parse_column(raw, column, self.calendar, None, self.table.raw.semicolons)

    def read(self, raw: pd.Series, **settings: Any) -> pd.Series:
        return pd.Series(self.parse(raw, **settings).values)

    def found(self, **settings: Any) -> FoundColumn:
        return FoundColumn(str(self.raw.name), settings | self.shared, self.read(self.raw, **settings))

    def fits(self, share: float = MOSTLY, **settings: Any) -> FoundColumn | None:
        """The column, if enough of its values can be read so; left out if in two ways. A sample rules most out."""
        for raw in (self.sample, self.raw):
            try:
                parsed = self.parse(raw, **settings)
            except Unclear as unclear:
                if raw is not self.raw:
                    continue
                column = FoundColumn(str(self.raw.name), settings, self.text)
                column.leave_out(f"has {quoted(self.raw.iloc[unclear.example])}, {unclear}")
                return column
            read = pd.Series(parsed.values)
            if parsed.unreadable is not None and read.count() < share * (read.count() + parsed.unreadable.sum()):
                return None
        return FoundColumn(str(self.raw.name), settings | self.shared, read) if read.count() else None

    def column(self, name: str, is_id: bool, day_first: DayFirst) -> FoundColumn:
        names = self.names
        if names.empty:
            column = self.found(type="category")
            column.leave_out("has no values")
            return column
        if is_id or re.search(ID_NAME, name) or str(self.raw.name).endswith("#"):
            return self.found(type="id")
        if self.raw.dtype.kind == "m" or names.str.fullmatch(_CLOCK).all():
            column = self.found(type="category")
            column.leave_out("is a time of day or a duration, which no type reads")
            return column
        if typed := self.without_stand_in(name, day_first) or self.date(name, day_first) or self.fits(1, type="flag"):
            return typed
        is_code = names.str.fullmatch(r"\d+").all() and (says(name, CODE_WORDS) or names.str.match(r"0\d").any())
        if (not is_code or says(name, "price|cost|count")) and (typed := self.fits(type="number")):
            return typed
        words = pd.Series(names).str.count(" ").mean() + 1
        varied = len(names) > max(20, self.text.count() / 2)
        if words > 5 and len(names) > 20:
            return self.found(type="text")
        if varied and words == 1 and not names.str.contains("@").any():
            return self.found(type="id")
        column = self.found(type="text" if varied else "category")
        if varied:
            column.leave_out("differs in most rows, like a name or an address")
        elif names.map(fold).has_duplicates:
            column.settings["fold"], column.comment = True, "some values differ only in case, spaces or accents"
        return column

    def leave_out_if_often_unreadable(self, name: str, column: FoundColumn) -> None:
        """A run would stop at such a column. An end date stays, since the question is probably about it."""
        bad = self.parse(self.raw, **column.settings).unreadable
        is_end = column.type in DATES and says(name, END_WORDS)
        if bad is not None and bad.mean() > TableSpec.model_fields["max_bad_share"].default and not is_end:
            example = quoted(self.raw.iloc[bad.argmax()])
            column.leave_out(f"has values that are no {column.type}, such as {example}, in {bad.sum():,} rows")

    def without_stand_in(self, name: str, day_first: DayFirst) -> FoundColumn | None:
        """Dates or numbers whose commonest value stands for none: `Present`, `9999-12-31`, `-999`."""
        counts = self.text.value_counts()
        common = counts.index[0]
        if len(counts) <= 20 or counts.iloc[0] < max(3, 0.02 * counts.sum()):
            return None
        is_no_date, is_no_number = re.fullmatch(_NO_DATE, common), re.fullmatch(_NO_NUMBER, common)
        if not (is_no_date or is_no_number):
            return None
        rest = _Reader(self.table, self.raw, self.calendar, missing=common)
        # Beside empty dates, a word says something else: that there is a date, but nobody knows it.
        is_word = not re.search(r"\d", common) and self.text.isna().mean() > 0.02
        return (rest.date(name, day_first) if is_no_date and not is_word else None) or (
            rest.fits(type="number") if is_no_number and not says(name, CODE_WORDS) else None
        )

    def date(self, name: str, day_first: DayFirst) -> FoundColumn | None:
        for share, settings in product((MOSTLY, HALF), self.date_settings(name, day_first)):
            if column := self.fits(share, **settings, type="timestamp"):
                if column.left_out:
                    return column
                times = column.values.dropna()
                if not times.dt.year.between(1800, 2200).mean() >= MOSTLY / 2:
                    continue
                # Exports often add 00:00:00 to a date. Read as an instant, the day would be known as it began.
                own_clock = self.raw.dropna().dt if isinstance(self.raw.dtype, pd.DatetimeTZDtype) else times.dt
                whole_days = (own_clock.hour == 0).all() and (own_clock.minute == 0).all()
                column = self.found(**settings | {"type": "date"}) if whole_days else column
                # strptime puts the years 00 to 68 in this century.
                if "%y" in settings.get("format", "") and times.dt.year.max() > pd.Timestamp.now().year + 20:
                    column.leave_out(f"has two-digit years, and one would be read as {times.dt.year.max()}")
                return column
        return None

    def date_settings(self, name: str, day_first: DayFirst) -> list[dict[str, Any]]:
        """The ways in which the column might be a date."""
        names = self.names
        if self.raw.dtype.kind == "M":
            return [{}]
        for pattern, form in _MONTHS.items():
            if names.str.fullmatch(pattern).mean() >= MOSTLY:
                return [{"format": form.format(re.sub(r"\w", "", names[len(names) // 2]))}]
        if says(name, MONTH_WORDS) and names.str.fullmatch(r"[A-Za-z]{3}-\d\d").all():
            return [{"format": "%b-%y"}]
        if names.str.fullmatch(r"[\d.]+").all() and not names.str.contains(r"\..*\.").any():
            if name == "year":
                return [{"format": "%Y"}]
            if says(name, MONTH_WORDS) and (names.str.len() == len("202401")).all():
                return [{"format": "%Y%m"}]
            middle = pd.to_numeric(names[len(names) // 2], errors="coerce")
            counted = [{"format": form} for form, (low, high) in _COUNTED.items() if low < middle < high]
            return [*counted, {}] if says(name, DATE_WORDS) else []
        written = _NUMERIC_DATE.fullmatch(names[len(names) // 2])
        if not written:
            return [{}]
        mark, middle_part, year, clock, seconds, half, zone = written.groups("")
        tail = f"{mark}{'%Y' if len(year) == 4 else '%y'}{clock and (' %I:%M' if half else ' %H:%M')}"
        tail += f"{seconds and ':%S'}{half and half[:-2] + '%p'}{zone and ' %Z'}"
        if middle_part.isalpha():
            return [{"format": f"%d{mark}%b{tail}"}]
        day, month = ({"format": f"{first}{mark}{second}{tail}"} for first, second in (("%d", "%m"), ("%m", "%d")))
        readable = [self.read(self.raw, type="timestamp", **each).count() for each in (day, month)]
        if readable[0] == readable[1] and mark != ".":
            return [
                day
                if day_first(f'{self.table.raw.parts[0].label}: "{self.raw.name}" has dates like "{written[0]}"')
                else month
            ]
        # The format is written down, so that a later export with only early days is read the same way.
        return [day if readable[0] >= readable[1] else month, {}]
