"""Where a table's `source` leads: to files, on a disk or at any URL that fsspec knows, or to a database."""

import glob
import io
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import IO, Any

from fsspec.core import url_to_fs

from hitherto.catalog.sources import CSV, DATABASE, SourceType, file_name, source_type
from hitherto.errors import InputError, reaching, suggest
from hitherto.sources.secrets import expand, redact, refuse_mistyped_url
from hitherto.spec import Spec

# Hidden files, Excel's lock on an open workbook, Hadoop's marks of folders, and notes for people.
_NOT_DATA = re.compile(r"\..*|~\$.*|.*_\$folder\$|(readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini", re.IGNORECASE)
_TRANSACTION_LOGS = ("_delta_log", ".hoodie")


@dataclass(frozen=True)
class SourceFile:
    location: str
    """Its absolute path, or its URL."""
    path: str
    """Its path as the source spells it, or inside its remote file system."""
    label: str
    """Its name in messages."""
    remote: Any = field(default=None, compare=False)
    """The fsspec file system, for a file that is not on a disk."""
    info: dict[str, Any] = field(default_factory=dict, compare=False)
    """What that file system says of it."""

    @property
    def name(self) -> str:
        return file_name(self.path)

    def open(self) -> IO[bytes]:
        """A remote file is fetched whole, since not every server can seek."""
        if not self.remote:
            return Path(self.location).open("rb")
        with reaching(self.label, redact):
            return io.BytesIO(self.remote.cat_file(self.path))


def type_of_source(spec: Spec, name: str) -> SourceType:
    table, place = spec.tables[name], f"tables.{name}.source"
    if not table.source:
        raise InputError(f"{place}: give a path or a database URL, or pass a frame: load(spec, tables={{...}}).")
    if table.table or table.query:
        return DATABASE
    if (found := source_type(expand(table.source, place))) is DATABASE:
        raise InputError(f"{place}: this is a database, so the table needs `table:` or `query:`.")
    return found or CSV


def find_files(source: str, folder: Path, place: str) -> list[SourceFile]:
    """The file that a source names, or those in its folder, or those that match its pattern, in order of name."""
    text = expand(source, place)
    if "://" in text:
        with reaching(place, redact):
            files, hint = _remote_files(text, place), "Check the URL, and that you may read it."
    else:
        pattern = Path(text).expanduser()
        files, hint = _local_files(pattern, folder, place), "Paths start at the YAML file's folder."
        if not files and (beside := sorted(path.name for path in (folder / pattern).parent.glob("*"))[:20]):
            hint = suggest(pattern.name, beside)
    if not files:
        refuse_mistyped_url(text, place)
        raise InputError(redact(f'{place}: no file matches "{source}". {hint}'))
    return files


def is_data(path: str, pattern: str = "") -> bool:
    """False for what programs leave beside data, such as `_SUCCESS` and `_temporary/`, unless `pattern` spells it."""
    *folders, name = PurePath(path).parts
    left_out = [each for each in folders if each[0] in "._" and "=" not in each]
    if _NOT_DATA.fullmatch(name) or (name[0] == "_" and not source_type(name)):
        left_out.append(name)
    spelled = [part for part in PurePath(pattern).parts if part[0] not in "*?["]
    return all(any(fnmatchcase(each, part) for part in spelled) for each in left_out)


def _local_files(pattern: Path, folder: Path, place: str) -> list[SourceFile]:
    names = [pattern]
    if not (folder / pattern).is_file():
        wild = str(Path(glob.escape(str(pattern))) / "**" / "*" if (folder / pattern).is_dir() else pattern)
        matches = glob.iglob(wild, root_dir=folder, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
        names = sorted(Path(name) for name in matches if (folder / name).is_file() and is_data(name, wild))
        _refuse_transaction_logs(Path(wild).as_posix(), lambda path: (folder / path).is_dir(), place)
    labels = _labels([name.as_posix() for name in names])
    return [SourceFile(str(folder / name), name.as_posix(), label) for name, label in zip(names, labels, strict=True)]


def _remote_files(url: str, place: str) -> list[SourceFile]:
    # Files may change at any time, so no listing is remembered.
    remote, path = url_to_fs(url, use_listings_cache=False)
    with suppress(FileNotFoundError):
        info = remote.info(path)
        if info["type"] != "directory":
            return [SourceFile(url, path, redact(file_name(path)), remote, info)]
        path = f"{glob.escape(path.rstrip('/'))}/**"
    found = remote.glob(path, detail=True)
    paths = sorted(name for name, info in found.items() if info["type"] != "directory" and is_data(name, path))
    _refuse_transaction_logs(path, remote.isdir, place)
    return [
        SourceFile(remote.unstrip_protocol(name), name, label, remote, found[name])
        for name, label in zip(paths, _labels(paths), strict=True)
    ]


def _labels(paths: Sequence[str]) -> list[str]:
    return [redact(file_name(path) if len(paths) == 1 else path) for path in paths]


def _refuse_transaction_logs(pattern: str, is_folder: Callable[[str], bool], place: str) -> None:
    top = posixpath.dirname(re.split(r"[*?[]", pattern)[0])
    for log in _TRANSACTION_LOGS:
        if is_folder(posixpath.join(top, log)):
            raise InputError(
                f"{place}: the folder has a {log}, so its files also hold rows that were replaced or deleted. "
                "Export the table as plain Parquet, or read it through a database."
            )
