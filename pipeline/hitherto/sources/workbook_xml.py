"""What calamine does not show of a workbook, and what would be misread without it."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from hitherto.sources.files import refuse_expansion

_TIMED_FORMATS = {"18", "19", "20", "21", "22", "45", "46", "47"}  # The built-in ones: ECMA-376, part 1, 18.8.30.
_LITERALS = re.compile(r'"[^"]*"|\[[^]]*]|\\.')
_TRUE = ("1", "true")


@dataclass(frozen=True)
class MarkedCells:
    """Rows by column, both counted from 0."""

    uncalculated: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Formulas that have no result."""
    timed: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Cells at midnight whose format shows the time of day. Calamine gives them as dates."""


class Markup:
    def __init__(self, stored: bytes, label: str) -> None:
        names: list[str] = []
        if stored.startswith(b"PK"):
            self._zip = ZipFile(io.BytesIO(stored))
            refuse_expansion(len(stored), sum(member.file_size for member in self._zip.infolist()), label)
            names = self._zip.namelist()
        self.is_ods, self.is_xlsx = "content.xml" in names, "xl/workbook.xml" in names
        self.is_binary = not (self.is_ods or self.is_xlsx)

    @cached_property
    def hides_merged_rows(self) -> bool:
        return self.is_ods and bool(re.search(rb'number-rows-spanned="(?!1")', self._zip.read("content.xml")))

    @property
    def from_1904(self) -> bool | None:
        """None where it is not known."""
        return self._is_set("workbookPr", "date1904") if self.is_xlsx else None

    def cells(self, title: str, with_times: bool) -> MarkedCells:
        """This takes longer than calamine's whole read, so it is spared where there can be nothing to find."""
        marked = MarkedCells()
        xml = self._zip.read(self._part(title)) if self.is_xlsx else b""
        if not xml or not ((with_times and self._timed_styles) or re.search(rb"[<:]f[ >]", xml)):
            return marked
        zeros, has_results = [], False
        for row, column, cell in _cells(xml):
            value = cell.findtext("{*}v")
            if cell.get("s") in self._timed_styles and value and "." not in value.removesuffix(".0"):
                marked.timed[column].append(row)
            if cell.find("{*}f") is None:
                continue
            if not value and cell.get("t") not in ("str", "inlineStr"):  # The result of ="" is empty text.
                marked.uncalculated[column].append(row)
            elif value == "0":
                zeros.append((row, column))
            else:
                has_results = True
        # Some libraries write 0 for every result, and ask the program that opens the file to calculate them.
        if not has_results and self._is_set("calcPr", "fullCalcOnLoad"):
            for row, column in zeros:
                marked.uncalculated[column].append(row)
        return marked

    @cached_property
    def _book(self) -> Element:
        return fromstring(self._zip.read("xl/workbook.xml"))

    @cached_property
    def _timed_styles(self) -> set[str]:
        if "xl/styles.xml" not in self._zip.namelist():
            return set()
        styles = fromstring(self._zip.read("xl/styles.xml"))
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        timed = _TIMED_FORMATS | {key for key, code in codes.items() if re.search("[hHsS]", _LITERALS.sub("", code))}
        return {str(at) for at, each in enumerate(styles.iterfind("{*}cellXfs/*")) if each.get("numFmtId") in timed}

    def _is_set(self, tag: str, attribute: str) -> bool:
        return any(each.get(attribute) in _TRUE for each in self._book.iterfind("{*}" + tag))

    def _part(self, title: str) -> str:
        sheet = {each.get("name"): each for each in self._book.iterfind("{*}sheets/*")}[title]
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        targets = {
            each.get("Id"): each.get("Target", "") for each in fromstring(self._zip.read("xl/_rels/workbook.xml.rels"))
        }
        return posixpath.join("/xl", targets[link]).lstrip("/")


def _cells(xml: bytes) -> Iterator[tuple[int, int, Element]]:
    """Each cell with its row and column. One that does not say where it is follows the one before."""
    row = -1
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column_number(letters) if letters else column + 1
                yield row, column, cell
            element.clear()


@cache
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters, 0) - 1
