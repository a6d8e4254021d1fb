"""Reading every table and column of the sources that a draft starts from."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from hitherto.catalog.sources import CSV, DATABASE, source_type, uncompressed
from hitherto.draft.found import FoundTable, identifier
from hitherto.errors import InputError
from hitherto.sources.database import database_url, read_database, relation, select_columns
from hitherto.sources.files import read_file
from hitherto.sources.locations import find_files
from hitherto.sources.raw import Part, RawTable, ReadOptions, join_parts
from hitherto.sources.secrets import VARIABLE, expand, redact
from hitherto.sources.sql import fetch

PASSWORD_VARIABLE = "DATABASE_PASSWORD"

_NUMBER = re.compile(r"\d(?:[\d_-]*\d)?")
_Read = tuple[str, pd.DataFrame, tuple[Part, ...], dict[str, Any]]


def read_sources(sources: list[str], folder: Path, encoding: str | None) -> list[FoundTable]:
    """Paths in `sources` start at the working folder. Those in the tables' settings start at `folder`."""
    reads: list[_Read] = []
    paths: list[Path] = []
    for source in sources:
        if source_type(expand(source, "init")) is DATABASE:
            reads += _database(source, folder)
        elif Path(source).is_dir():
            paths += sorted(path.absolute() for path in Path(source).iterdir() if _holds_tables(path))
        else:
            paths += find_files(source, Path.cwd(), "init")
    alike: dict[str, list[Path]] = {}
    for path in dict.fromkeys(paths):
        if source_type(path.name) is DATABASE:
            reads += _database(str(path), folder)
        else:
            alike.setdefault(_pattern(path), []).append(path)
    for pattern, group in alike.items():
        reads += _files(pattern, group, folder, encoding)
    tables: dict[str, FoundTable] = {}
    for title, frame, parts, settings in reads:
        if len(frame):
            name = identifier(title, tables)
            tables[name] = FoundTable(RawTable(name, frame, parts, ordered="table" not in settings), settings)
    if not tables:
        raise InputError(
            redact(f"init: {', '.join(sources)} has no table with rows. Name CSV, Parquet or .xlsx files.")
        )
    return list(tables.values())


def _holds_tables(path: Path) -> bool:
    return path.is_file() and bool(source_type(path.name)) and path.name[0] not in ".~"


def _pattern(path: Path) -> str:
    """The glob of a series of exports: `pay_*.csv` for `pay_2024-01.csv`."""
    stem = uncompressed(path).stem
    numbered = _NUMBER.sub("*", glob.escape(stem))
    return str(Path(glob.escape(str(path.parent))) / f"{numbered}{path.name.removeprefix(stem)}")


def _files(pattern: str, paths: list[Path], folder: Path, encoding: str | None) -> Iterator[_Read]:
    read = {path: read_file(path, path.name, ReadOptions(encoding=encoding or "utf-8")) for path in paths}
    shapes = {tuple((sheet, *frame) for sheet, (frame, _) in sheets.items()) for sheets in read.values()}
    is_series = len(paths) > 1 and len(shapes) == 1 and set(find_files(pattern, folder, "init")) == set(paths)
    for source, group in [(pattern, paths)] if is_series else [(str(path), [path]) for path in paths]:
        sheets = read[group[0]]
        for sheet, titles in _series_of_sheets({title: list(frame) for title, (frame, _) in sheets.items()}).items():
            frames, parts = zip(*(read[path][title] for path in group for title in titles), strict=True)
            settings: dict[str, Any] = {"source": _from(folder, source)}
            if sheet and len(sheets) > 1:
                settings["sheet"] = sheet
            if encoding and source_type(group[0].name) in (CSV, None):
                settings["encoding"] = encoding
            title = settings.get("sheet", "").replace("[0-9]*", "").strip()
            yield title or uncompressed(Path(source)).stem, join_parts(frames, ()), parts, settings


def _series_of_sheets(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """The sheets of each table, by its `sheet` setting: `Sales [0-9]*` for `Sales 2023` and `Sales 2024`."""
    series: dict[str, list[str]] = {}
    for title in columns:
        pattern = _NUMBER.sub("[0-9]*", title)
        alike = [other for other in columns if fnmatchcase(other, pattern)]
        fits = all(_NUMBER.sub("[0-9]*", other) == pattern and columns[other] == columns[title] for other in alike)
        series |= {pattern: alike} if fits and len(alike) > 1 else {title: [title]}
    return series


def _from(folder: Path, path: str) -> str:
    """The path as the YAML file names it: relative, unless the two share no folder but the root."""
    return Path(os.path.relpath(path, folder) if folder.parts[:2] == Path(path).parts[:2] else path).as_posix()


def _database(source: str, folder: Path) -> list[_Read]:
    url = database_url(source, Path.cwd(), "init")
    if url.get_backend_name() == "sqlite" and not VARIABLE.search(source):
        source = f"sqlite:///{_from(folder, str(url.database))}"
    # A password never goes into the file.
    source = redact(source).replace("***", f"${{{PASSWORD_VARIABLE}}}") if not VARIABLE.fullmatch(source) else source

    def read(connection: sa.Connection) -> list[_Read]:
        reads: list[_Read] = []
        for name in sorted(sa.inspect(connection).get_table_names()):
            frame = fetch(connection, relation(name), select_columns(connection, relation(name), None, name), ())
            frame.index = pd.RangeIndex(1, len(frame) + 1)
            reads.append((name, frame, (Part(name, len(frame)),), {"source": source, "table": name}))
        return reads

    return read_database(url, "init", read)
