"""Each listed entity's own view. A chart or table is described once, and holds a value for every entity.

The page's script picks one entity's values when its view is opened. They are compressed, and held within `MAX_BYTES`.
"""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from hitherto.report import charts
from hitherto.report.blocks import Chart, DataTable, Entity, Formats

MAX_BYTES = 8_000_000
MAX_ROWS = 300_000
"""Behind one chart or table, for all entities together."""

Each = dict[str, list[Any]]
"""`{"each": [...]}` has a value for each entity, and can stand anywhere in a figure."""


@dataclass(frozen=True)
class EntityTable:
    head: DataTable
    """Its title and columns, without rows."""
    cells: list[Each]
    """For each column, its cells."""


EntityBlock = Chart | EntityTable


@dataclass(frozen=True)
class EntityRows:
    """Rows that are sorted by their `entity_number`."""

    frame: pd.DataFrame
    entities: int

    def where(self, kept: pd.Series) -> "EntityRows":
        return EntityRows(self.frame[kept], self.entities)

    def split(self, values: Sequence[Any]) -> Each:
        """`values` has one for each row."""
        starts = np.searchsorted(self.frame["entity_number"], np.arange(self.entities + 1))
        return {"each": [values[start:end] for start, end in pairwise(starts)]}

    def values(self, column: str) -> Each:
        values = self.frame[column]
        return self.split(charts.rounded(values) if values.dtype.kind == "f" else _spelled(values, charts.value))

    def line(self, name: str, x: str, y: str, colour: str = charts.ACCENT, **style: Any) -> charts.Trace:
        return charts.line(name, [], [], colour, **style) | {"x": self.values(x), "y": self.values(y)}

    def band(self, name: str, x: str, low: str, high: str) -> charts.Trace:
        """Its edge is thick enough to show a range at a single point."""

        def there_and_back(out: str, back: str) -> Each:
            pairs = zip(self.values(out)["each"], self.values(back)["each"], strict=True)
            return {"each": [first + second[::-1] for first, second in pairs]}

        outline = {"x": there_and_back(x, x), "y": there_and_back(low, high)}
        return charts.band(name, [], [], []) | outline | {"line": {"color": charts.PALE, "width": 2}}

    def table(self, title: str, caption: str, formats: Formats, first_figure: int = 1) -> EntityTable:
        headings = [heading for heading, _ in formats.values()]
        cells = [self.split(_spelled(self.frame[name], spell)) for name, (_, spell) in formats.items()]
        return EntityTable(DataTable(title, caption, headings, [], range(first_figure, len(headings))), cells)


@dataclass(frozen=True)
class Entities:
    ids: pd.DataFrame
    """A row for each, with the entity's columns. Its position is the entity's number."""
    depth: int
    """The most rows of one entity that a chart or table may hold."""

    def numbered(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that are about these entities, each with its `entity_number`."""
        numbers = pd.MultiIndex.from_frame(self.ids).get_indexer(pd.MultiIndex.from_frame(rows[self.ids.columns]))
        return rows[numbers >= 0].assign(entity_number=numbers[numbers >= 0])

    def first(self, numbered: pd.DataFrame, by: str, most: int) -> EntityRows:
        return EntityRows(self._grouped(numbered, by).head(min(most, self.depth)), len(self.ids))

    def last(self, numbered: pd.DataFrame, by: str, most: int) -> EntityRows:
        return EntityRows(self._grouped(numbered, by).tail(min(most, self.depth)), len(self.ids))

    def _grouped(self, numbered: pd.DataFrame, by: str) -> Any:
        return numbered.sort_values(["entity_number", by], ignore_index=True).groupby("entity_number")


@dataclass(frozen=True)
class EntityViews:
    blocks: list[Chart | DataTable]
    """Without their values."""
    packed: str
    """The `entities` and the values of the `blocks`: JSON, deflated, in base 64."""


def entity_views(
    columns: Sequence[str], listed: Iterable[Entity], describe: Callable[[Entities], list[EntityBlock]]
) -> EntityViews | None:
    """Every entity gets a view. Where they would take too much room, each goes less far back."""
    if not (ids := list(dict.fromkeys(listed))):
        return None
    depth = max(MAX_ROWS // len(ids), 1)
    while True:
        blocks = describe(Entities(pd.DataFrame(ids, columns=columns), depth))
        values = [block.figure if isinstance(block, Chart) else block.cells for block in blocks]
        text = json.dumps({"entities": ids, "blocks": values}, separators=(",", ":"))
        packed = b64encode(zlib.compress(text.encode())).decode()
        if len(packed) <= MAX_BYTES or depth == 1:
            return EntityViews([block if isinstance(block, Chart) else block.head for block in blocks], packed)
        depth //= 2


def for_one(figure: Any, number: int) -> Any:
    """The figure with one entity's values."""
    if isinstance(figure, dict) and "each" in figure:
        return figure["each"][number]
    if isinstance(figure, dict):
        return {key: for_one(part, number) for key, part in figure.items()}
    return [for_one(part, number) for part in figure] if isinstance(figure, list) else figure


def _spelled(column: pd.Series, spell: Callable[[Any], Any]) -> list[Any]:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return np.array([spell(value) for value in distinct], dtype=object)[codes].tolist()
