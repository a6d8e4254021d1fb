"""Finding the declared columns among a source's own."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from statistics import mode
from typing import Any

from hitherto.errors import InputError, suggest

Wanted = Mapping[str, str] | None
"""Each declared column's name in the source. None asks for every column, as `hitherto init` does."""

HEADER_WITHIN = 50
REPEATED = " (repeated)"
"""Where every column is asked for, this ends the name of one whose header is not its own."""


def find_header(rows: Sequence[Sequence[Any]], wanted: Wanted) -> tuple[int, int]:
    """Which of the first rows is the header, below any titles, and how many of the wanted columns it has."""
    filled = [[index for index, cell in enumerate(row) if _text(cell)] for row in rows]
    if not any(filled):
        return 0, 0
    if wanted is not None:
        names = {_loosely(name) for name in wanted.values()}
        matches = [len(names & {_loosely(_text(cell)) for cell in row}) for row in rows]
        if max(matches):
            return matches.index(max(matches)), max(matches)
    width = mode([cells[-1] for cells in reversed(filled) if cells])
    start = min(cells[0] for cells in filled if cells and cells[-1] == width)
    # One cell may be empty: data frames write no name above their index.
    full = (index for index, cells in enumerate(filled) if cells and cells[-1] >= width and len(cells) >= width - start)
    header = next(full, next(index for index, cells in enumerate(filled) if cells))
    return header, len(filled[header]) if wanted is None else 0


def find_columns(header: Sequence[Any], wanted: Wanted, place: str) -> dict[str, int]:
    """Each wanted column's position. A name's case, spaces and punctuation count only where they tell two apart."""
    names = [_text(cell) for cell in header]
    if not any(names):
        raise InputError(
            f"{place}: there is no header. Put the columns' names within {HEADER_WITHIN} lines of the top."
        )
    positions = {}
    for column, name in ({name: name for name in names if name} if wanted is None else wanted).items():
        found = [index for index, other in enumerate(names) if other == name]
        found = found or [index for index, other in enumerate(names) if _loosely(other) == _loosely(name)]
        if not found:
            hint = suggest(name, [other[:40] for other in names[:50] if other])
            raise InputError(f'{place}: there is no column "{name}". {hint} `from:` gives its name in the source.')
        if len(found) > 1 and wanted is not None:
            raise InputError(f'{place}: columns {found[0] + 1} and {found[1] + 1} are both "{name}". Rename one.')
        positions[column + REPEATED if len(found) > 1 else column] = found[0]
    return positions


def same_name(one: Any, other: Any) -> bool:
    return _loosely(_text(one)) == _loosely(_text(other))


def _text(cell: Any) -> str:
    return "" if cell is None else re.sub(r"\s*\n\s*", " ", str(cell).strip())


def _loosely(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name)).casefold()
