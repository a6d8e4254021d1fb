"""What a reader is asked for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from hitherto.errors import InputError
from hitherto.sources.headers import Wanted, find_columns, same_name
from hitherto.sources.raw import one_type
from hitherto.spec.columns import Column
from hitherto.spec.tables import TableSpec

_UNDECLARED = Column(type="id")


@dataclass(frozen=True)
class ReadOptions:
    wanted: Wanted = None
    columns: Mapping[str, Column] = field(default_factory=dict)
    encoding: str = "utf-8"
    sheet: str | None = None
    partitions: Mapping[str, str | None] = field(default_factory=dict)
    """The values that a file's folders give to columns, which the file then need not have."""

    @classmethod
    def of(cls, table: TableSpec) -> "ReadOptions":
        return cls(table.source_columns, table.columns, table.encoding, table.sheet)

    @property
    def numbers(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.type == "number"]

    def column(self, name: str) -> Column:
        return self.columns.get(name, _UNDECLARED)

    def positions(self, header: Sequence[Any], place: str) -> dict[str, int]:
        """Where each wanted column is in a header."""
        only_in_folders = [key for key in self.partitions if not any(same_name(key, cell) for cell in header)]
        wanted = self.wanted and {
            column: name
            for column, name in self.wanted.items()
            if not any(same_name(name, key) for key in only_in_folders)
        }
        return find_columns(header, wanted, place)

    def typed(self, name: str, cells: Sequence[Any] | pd.Series, place: str) -> pd.Series:
        """Python values as a column of one type."""
        values = pd.Series(cells, dtype=object)
        if infer_dtype(values, skipna=True) in ("bytes", "mixed", "mixed-integer"):
            texts = [self._decoded(name, bytes(each), place) if _is_binary(each) else each for each in values]
            values = pd.Series(texts, values.index, dtype=object)
        return one_type(values, self.column(name).type == "number")

    def _decoded(self, name: str, value: bytes, place: str) -> str:
        """Text that was stored as bytes. An id that is not text, such as a packed UUID, is written in hex."""
        kind = self.column(name).type
        if kind == "flag" and value in (b"\0", b"\1"):  # MySQL's BIT(1).
            return str(value[0])
        with suppress(UnicodeDecodeError, LookupError):
            text = value.decode(self.encoding)
            if kind != "id" or (text.rstrip("\0") or text).isprintable():
                return text
        if kind == "id":
            return value.hex()
        raise InputError(
            f'{place}: "{name}" holds the bytes {value[:20]!r}, which are not {self.encoding} text. '
            "Set the table's `encoding`, such as cp1252; or the column's type to id, which reads any bytes."
        )


def _is_binary(value: Any) -> bool:
    return isinstance(value, bytes | bytearray | memoryview)
