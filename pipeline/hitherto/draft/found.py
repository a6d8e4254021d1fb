"""The tables of a draft, as they are worked out step by step."""

import keyword
import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hitherto.sources.raw import RawTable
from hitherto.spec.columns import DATES

NEARLY_ALL = 0.98


@dataclass
class FoundColumn:
    source_name: str | list[str]
    settings: dict[str, Any]
    values: pd.Series
    """As its type reads them."""
    comment: str = ""
    left_out: bool = False
    unreadable: pd.Series = field(default_factory=lambda: pd.Series(dtype="int64"))
    """How often each value occurs that its type cannot read."""

    @property
    def type(self) -> str:
        return self.settings["type"]

    @property
    def is_fixed(self) -> bool:
        return "value" in self.settings

    def make_id(self) -> None:
        if self.type == "number":
            self.values = self.values.astype("str").str.removesuffix(".0").astype("category")
        missing = {"missing": self.settings["missing"]} if "missing" in self.settings else {}
        self.settings, self.left_out = {"type": "id", **missing}, False

    def leave_out(self, reason: str) -> None:
        self.left_out, self.comment = True, reason


@dataclass
class FoundTable:
    raw: RawTable
    """Every column, under its name in the source."""
    settings: dict[str, Any]
    columns: dict[str, FoundColumn] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    end: str | None = None
    """The date that closes a row, as `left` closes a spell of employment."""
    step: str | None = None
    """How far apart each entity's rows are, where that is regular."""
    births: list[str] = field(default_factory=list)
    """The dates that are facts about someone, and no event."""
    undated: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The values of the rows that have no time."""

    @property
    def name(self) -> str:
        return self.raw.name

    @property
    def index(self) -> pd.Index:
        """The positions in `raw` of the rows that guesses are made from."""
        return next(iter(self.columns.values())).values.index

    @property
    def rows(self) -> int:
        return len(self.index)

    @property
    def time(self) -> str | None:
        """The table's own time column."""
        return self.settings["time"] if self.settings.get("time") in self.columns else None

    @property
    def parent(self) -> str | None:
        """The table that the rows take their time from."""
        return None if self.time else self.settings.get("time", "").partition(".")[0]

    @property
    def declared(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.left_out]

    @property
    def dates(self) -> list[str]:
        return self.of_type(*DATES)

    @property
    def is_one_series(self) -> bool:
        return any(column.is_fixed for column in self.columns.values())

    def of_type(self, *types: str) -> list[str]:
        return [name for name, column in self.columns.items() if column.type in types and not column.left_out]

    def values(self, name: str) -> pd.Series:
        return self.columns[name].values

    def is_unique(self, name: str) -> bool:
        return self.values(name).nunique() == self.rows

    def is_mostly_unique(self, name: str) -> bool:
        return self.values(name).nunique() > self.rows / 2

    def lists(self, entity: list[str]) -> bool:
        """Whether it has one row for each entity, or for each value of a part of it."""
        return any(name in self.columns and self.is_unique(name) for name in entity)

    def has_spells(self, name: str) -> bool:
        """Whether a row's end is that id's own, as in a list of staff, and not that of one of its many absences."""
        return self.end is not None and self.is_mostly_unique(name)

    def count_distinct(self, *names: str) -> int:
        """How many combinations of values these columns have."""
        return len(pd.DataFrame({name: self.values(name) for name in names}).dropna().drop_duplicates())

    def keep(self, rows: pd.Series) -> None:
        """Later guesses see only these rows. `raw` keeps them all."""
        for column in self.columns.values():
            column.values = column.values[rows]

    def drop_undated_rows(self) -> None:
        dated = self.values(str(self.time)).notna()
        self.undated = pd.DataFrame({name: column.values[~dated] for name, column in self.columns.items()})
        self.keep(dated)

    def leave_out(self, name: str, reason: str) -> None:
        """Without its time, a table is static."""
        self.columns[name].leave_out(reason)
        if name == self.time:
            self.make_static()

    def make_static(self) -> None:
        for setting in ("time", "period", "recorded"):
            self.settings.pop(setting, None)
        self.settings["static"] = True
        self.comments["static"] = "no date found: keep this only if these rows never change"

    def join(self, parts: list[str], name: str, column: FoundColumn) -> None:
        """Puts one column in the place of those that it is read from."""
        column.source_name = [str(self.columns.pop(part).source_name) for part in parts]
        self.columns = {identifier(name, self.columns): column} | self.columns

    def rename(self, old: str, new: str) -> None:
        self.columns = {new if name == old else name: column for name, column in self.columns.items()}
        self.undated = self.undated.rename(columns={old: new})


def identifier(text: str, taken: Container[str] = ()) -> str:
    """A name that `where` can use: `Hire Date` and `hireDate` become `hire_date`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)))
    name = "_".join(words).lower() or "unnamed"
    name = f"n{name}" if name[0].isdigit() else name
    while keyword.iskeyword(name) or name in ("as_of", "missing", "true", "false") or name in taken:
        name += "_"
    return name


def says(name: str, words: str) -> bool:
    """Whether the name has one of these words, which are separated by `|`."""
    return bool(re.search(f"(?:^|_)(?:{words})(?:_|$)", name))
