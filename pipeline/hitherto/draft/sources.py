"""Reading every table and column of the sources that a draft starts from."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
import sqlalchemy as sa

from hitherto.catalog.sources import CSV, DATABASE, file_name, source_type, uncompressed
from hitherto.draft.found import FoundTable, identifier
from hitherto.errors import InputError
from hitherto.sources.database import IN_A_FILE, database_url, read_database, relation
from hitherto.sources.files import read_file
from hitherto.sources.locations import SourceFile, find_files, is_data
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import Part, RawTable, join_parts
from hitherto.sources.secrets import VARIABLE, expand, redact
from hitherto.sources.sql import fetch

PASSWORD_VARIABLE = "DATABASE_PASSWORD"

_NUMBER = re.compile(r"\d(?:[\d_-]*\d)?")
_Read = tuple[str, pd.DataFrame, tuple[Part, ...], dict[str, Any]]


def read_sources(sources: list[str], folder: Path, encoding: str | None) -> list[FoundTable]:
    """Paths in `sources` start at the working folder. Those in the tables' settings start at `folder`."""
    reads: list[_Read] = []
    alike: dict[str, dict[str, SourceFile]] = {}
    for source in chain.from_iterable(map(_inside, sources)):
        text = expand(source, "init")
        if source_type(text) is DATABASE and ("://" in text or VARIABLE.search(source)):
            reads += _database(source, folder)
        elif "://" in text or Path(text).is_dir():
            whole = _without_secrets(source) if "://" in text else str(Path(text).absolute())
            reads += _files(whole, find_files(source, Path.cwd(), "init"), folder, encoding, is_all=True)
        else:
            for file in find_files(source, Path.cwd(), "init"):
                if source_type(file.name) is DATABASE:
                    reads += _database(file.location, folder)
                else:
                    alike.setdefault(_pattern(Path(file.location)), {})[file.location] = file
    for pattern, group in alike.items():
        is_all = len(group) > 1 and {file.location for file in find_files(pattern, folder, "init")} == set(group)
        reads += _files(pattern, list(group.values()), folder, encoding, is_all)
    tables: dict[str, FoundTable] = {}
    for title, frame, parts, settings in reads:
        if len(frame):
            name = identifier(title, tables)
            tables[name] = FoundTable(RawTable(name, frame, parts, ordered="table" not in settings), settings)
    if not tables:
        raise InputError(
            redact(f"init: {', '.join(sources)} has no table with rows. Name CSV, Parquet or Excel files.")
        )
    return list(tables.values())


def _inside(source: str) -> list[str]:
    """The tables in a folder: its files, and the folders that each hold the parts of one."""
    if not Path(source).is_dir() or _holds_parts(Path(source)):
        return [source]
    paths = [path for path in sorted(Path(source).absolute().iterdir()) if is_data(path.name)]
    return [str(path) for path in paths if (_holds_parts(path) if path.is_dir() else source_type(path.name))]


def _holds_parts(folder: Path) -> bool:
    """Whether Spark, Hive or Arrow wrote the folder as one table."""
    return any(
        path.name.startswith(("part-", "_SUCCESS")) or ("=" in path.name and path.is_dir()) for path in folder.iterdir()
    )


def _pattern(path: Path) -> str:
    """The glob of a series of exports: `pay_*.csv` for `pay_2024-01.csv`."""
    stem = uncompressed(path).stem
    numbered = _NUMBER.sub("*", glob.escape(stem))
    return str(Path(glob.escape(str(path.parent))) / f"{numbered}{path.name.removeprefix(stem)}")


def _files(pattern: str, files: list[SourceFile], folder: Path, encoding: str | None, is_all: bool) -> Iterator[_Read]:
    """One table of all the files, if they are all that `pattern` matches and have the same columns. Else one each."""
    options = ReadOptions(encoding=encoding or "utf-8")
    read = {file: sheets for file in files if (sheets := read_file(replace(file, label=file.name), options))}
    shapes = {tuple((sheet, *frame) for sheet, (frame, _) in sheets.items()) for sheets in read.values()}
    groups = {pattern: list(read)} if is_all and len(shapes) == 1 else {file.location: [file] for file in read}
    for source, group in groups.items():
        sheets = read[group[0]]
        for sheet, titles in _series_of_sheets({title: list(frame) for title, (frame, _) in sheets.items()}).items():
            frames, parts = zip(*(read[file][title] for file in group for title in titles), strict=True)
            settings: dict[str, Any] = {"source": source if group[0].remote else _from(folder, source)}
            if sheet and len(sheets) > 1:
                settings["sheet"] = sheet
            if encoding and source_type(group[0].name) in (CSV, None):
                settings["encoding"] = encoding
            title = settings.get("sheet", "").replace("[0-9]*", "").strip()
            if not title or source_type(title):
                title = uncompressed(PurePath(title or file_name(source))).stem
            yield title, join_parts(frames, ()), parts, settings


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


def _without_secrets(source: str) -> str:
    """A password never goes into the file."""
    return source if VARIABLE.fullmatch(source) else redact(source).replace("***", f"${{{PASSWORD_VARIABLE}}}")


def _database(source: str, folder: Path) -> list[_Read]:
    url = database_url(source, Path.cwd(), "init")
    if url.get_backend_name() in IN_A_FILE and not VARIABLE.search(source):
        source = f"{url.drivername}:///{_from(folder, str(url.database))}"
    source = _without_secrets(source)

    def read(connection: sa.Connection) -> list[_Read]:
        reads: list[_Read] = []
        for name in sorted(sa.inspect(connection).get_table_names()):
            frame = fetch(connection, sa.select(sa.text("*")).select_from(relation(name)), ReadOptions(), name)
            frame.index = pd.RangeIndex(1, len(frame) + 1)
            reads.append((name, frame, (Part(name, len(frame)),), {"source": source, "table": name}))
        return reads

    return read_database(url, "init", read)
