"""Trying a source's column as one type after another, with the readers that a run will use."""

from typing import Any

import pandas as pd

from hitherto.clean.columns import NO_DATES, Parsed, parse_column, with_no_dates
from hitherto.clean.quarantine import quoted
from hitherto.clean.spellings import Unclear
from hitherto.draft.found import FoundColumn, FoundTable
from hitherto.spec.columns import Column
from hitherto.time.calendar import Calendar

SAMPLE = 2_000
MOSTLY = 0.9
HALF = 0.5


class ColumnReader:
    def __init__(self, table: FoundTable, raw: pd.Series, calendar: Calendar, missing: str | None = None) -> None:
        self.table, self.raw, self.calendar = table, raw.reset_index(drop=True), calendar
        self.shared = {"missing": missing} if missing else {}
        self.text = pd.Series(self._parse(self.raw, type="category").values)
        self.names = self.text.cat.categories.difference(NO_DATES)
        """The distinct values, as text."""

    def share_like(self, pattern: str) -> float:
        """The share of the distinct values that match. It rules a type out far sooner than its reader would."""
        return float(self.names.str.fullmatch(pattern).mean())

    def read(self, **settings: Any) -> FoundColumn:
        if settings == {"type": "category"}:
            return self._found(settings, Parsed(self.text.array))
        return self._found(settings, self._parse(self.raw, **settings))

    def left_out(self, reason: str, type: str = "category") -> FoundColumn:
        return FoundColumn(str(self.raw.name), {"type": type}, self.text, reason, left_out=True)

    def fits(self, share: float = MOSTLY, **settings: Any) -> FoundColumn | None:
        """The column, if enough of its values can be read so; left out if in two ways. A sample rules most out."""
        filled = self.raw.dropna()
        samples = [filled.iloc[:: len(filled) // SAMPLE]] if len(filled) > 2 * SAMPLE else []
        for raw in (*samples, self.raw):
            try:
                parsed = self._parse(raw, **settings)
            except Unclear as unclear:
                if raw is self.raw:
                    return self.left_out(f"has {quoted(raw.iloc[unclear.example])}, {unclear}", settings["type"])
                continue
            readable = pd.notna(parsed.values).sum()
            if parsed.unreadable is not None and readable < share * (readable + parsed.unreadable.sum()):
                return None
        return self._found(settings, parsed) if readable else None

    def _parse(self, raw: pd.Series, **settings: Any) -> Parsed:
        column = with_no_dates(Column(**settings, **self.shared))
        return parse_column(raw, column, self.calendar, None, self.table.raw.semicolons)

    def _found(self, settings: dict[str, Any], parsed: Parsed) -> FoundColumn:
        column = FoundColumn(str(self.raw.name), settings | self.shared, pd.Series(parsed.values))
        if parsed.unreadable is not None:
            column.unreadable = self.text[parsed.unreadable].value_counts(sort=False).loc[lambda counts: counts > 0]
        return column
