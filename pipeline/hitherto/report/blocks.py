"""What a report is made of. Sections summarise results into these, and the template only formats them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

LONGEST_UNBROKEN = 32

Entity = tuple[str, ...]
"""A value for each of the entity's columns."""
Formats = dict[str, tuple[str, Callable[[Any], str]]]
"""Columns, each with its heading and its format."""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: dict[str, Any]
    """Plotly's `data` and `layout`."""
    half: bool = False
    """Shares a line with its neighbour, where the page is wide enough."""


@dataclass(frozen=True)
class Status:
    """A table's cell that is shown as a badge."""

    text: str
    tone: str
    """`good`, `warning`, `bad` or `quiet`."""


@dataclass(frozen=True)
class Link:
    """A table's cell that holds an id, and opens its entity's own view."""

    text: str
    whole: str
    """The id, of which `text` may be a shortened form."""
    entity: Entity

    @property
    def address(self) -> str:
        return urlencode({"id": self.entity}, doseq=True)


@dataclass(frozen=True)
class DataTable:
    """A table that sorts by any column. Its cells are text, a `Status`, a `Link`, or a list of lines."""

    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    figures: Sequence[int] = ()
    """The positions of the columns that hold numbers."""
    searchable: bool = False
    folded: bool = False

    @property
    def wordy(self) -> bool:
        """It holds sentences. On a phone its rows are stacked, where a table of figures would scroll sideways."""
        return self.searchable or any(is_long(cell) for row in self.rows for cell in row)

    @property
    def entities(self) -> list[Entity]:
        return [cell.entity for row in self.rows for cell in row if isinstance(cell, Link)]


def is_long(cell: str | Status | Link | Sequence[str]) -> bool:
    lines = [cell.text] if isinstance(cell, Status | Link) else [cell] if isinstance(cell, str) else cell
    return any(len(line) > LONGEST_UNBROKEN for line in lines)


@dataclass(frozen=True)
class Note:
    text: str
    title: str = ""


@dataclass(frozen=True)
class Code:
    title: str
    text: str


Block = Chart | DataTable | Note | Code


@dataclass(frozen=True)
class PageSection:
    anchor: str
    title: str
    lead: str
    blocks: list[Block] = field(default_factory=list)
