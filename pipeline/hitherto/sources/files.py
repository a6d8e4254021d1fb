"""Reading files: unpacking them, choosing their format, and taking columns from their folders' names."""

import io
import lzma
import zlib
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import IO
from zipfile import BadZipFile, ZipFile

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa

from hitherto.catalog.sources import COMPRESSIONS, CSV, DATABASE, SOURCE_TYPES, file_name, source_type
from hitherto.errors import InputError, suggest
from hitherto.lazy import Lazy
from hitherto.sources.headers import same_name
from hitherto.sources.locations import SourceFile, find_files, is_data
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import RawTable, Sheets, join_parts
from hitherto.sources.secrets import redact
from hitherto.spec import Spec

UNREAD = (".numbers", ".json", ".jsonl", ".avro", ".orc", ".zst", ".7z", ".tar")
MAX_EXPANSION = 100
ALWAYS_UNPACKED_BYTES = 2**28
_CHUNK_BYTES = 2**24
_dataset = Lazy("pyarrow.dataset:")


def read_files(spec: Spec, name: str, earlier: object) -> RawTable:
    options = ReadOptions.of(spec.tables[name])
    files = find_files(str(spec.tables[name].source), spec.folder, f"tables.{name}.source")
    read = [each for file in files for each in read_file(file, options).values()]
    if not read:
        raise InputError(f"{files[0].label}: the file is empty. Export it again.")
    return RawTable(name, join_parts([rows for rows, _ in read], options.numbers), tuple(part for _, part in read))


def read_file(file: SourceFile, options: ReadOptions) -> Sheets:
    # Not even opened: closing a SQLite file would drop this process's locks on it.
    if source_type(file.name) is DATABASE:
        raise InputError(f"{file.label}: this is a database. Name it alone, with `table:` or `query:`.")
    try:
        with file.open() as content:
            return _read(content, file.path, file.label, options)
    except (EOFError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        raise InputError(f"{file.label}: cannot be unpacked: {error}. Export it again.") from None
    except MemoryError:
        raise InputError(f"{file.label}: does not fit in memory. Save it as Parquet, or with fewer columns.") from None
    except OSError as error:
        problem = redact(error.strerror or str(error))
    raise InputError(f"{file.label}: cannot be read: {problem}. Check the file, or export it again.")


def refuse_expansion(packed: int, unpacked: int, label: str) -> None:
    """Tables shrink 3 to 30 times. Far more is a mistake, which could fill the memory."""
    if unpacked > max(MAX_EXPANSION * packed, ALWAYS_UNPACKED_BYTES):
        raise InputError(
            f"{label}: unpacks to over {MAX_EXPANSION} times its size and over {ALWAYS_UNPACKED_BYTES // 2**20} MB, "
            "which is the limit. If that is right, unpack it yourself."
        )


def _read(content: IO[bytes], path: str, label: str, options: ReadOptions) -> Sheets:
    name, start = PurePath(file_name(path)), content.read(8)
    size, suffix = content.seek(0, io.SEEK_END), name.suffix.lower()
    content.seek(0)
    if not size:
        if name.name.startswith("part-"):  # Spark writes one for each task, also for a task without rows.
            return {}
        raise InputError(f"{label}: the file is empty. Export it again.")
    named = next((each for each in SOURCE_TYPES.values() if suffix in each.suffixes), None)
    found = named or next((each for each in SOURCE_TYPES.values() if each.magic and start.startswith(each.magic)), None)
    if not found and suffix == ".zip":
        return _read_archive(ZipFile(content), size, path, label, options)
    if not found and suffix in COMPRESSIONS:
        unpacked = _unpack(fsspec.compression.compr[COMPRESSIONS[suffix]](content, mode="rb"), size, label)
        return _read(unpacked, str(PurePath(path).with_name(name.stem)), label, options)
    parse = (found or CSV).parse
    if not parse or (not found and suffix in UNREAD):
        raise InputError(f"{label}: {suffix} files are not read. Save it as .xlsx, .csv or .parquet.")
    options = replace(options, partitions=_partitions(path))
    return {
        sheet: (_with_partitions(frame, options), part)
        for sheet, (frame, part) in parse(content, label, options).items()
    }


def _unpack(stream: IO[bytes], packed: int, label: str) -> IO[bytes]:
    content = io.BytesIO()
    while content.write(stream.read(_CHUNK_BYTES)):
        refuse_expansion(packed, content.tell(), label)
    content.seek(0)
    return content


def _read_archive(archive: ZipFile, size: int, path: str, label: str, options: ReadOptions) -> Sheets:
    """Every file in a zip. Where there are several, `sheet` chooses among them."""
    members = {each.filename: each for each in archive.infolist() if not each.is_dir() and is_data(each.filename)}
    refuse_expansion(size, sum(member.file_size for member in members.values()), label)

    def read(name: str, label: str, options: ReadOptions) -> Sheets:
        if PurePath(name).suffix.lower() == ".zip":
            raise InputError(f"{label}: a zip inside a zip is not read. Unpack the outer one.")
        try:
            content = io.BytesIO(archive.read(name))
        except RuntimeError as error:  # A password, or a method of packing that Python lacks.
            raise InputError(f"{label}: cannot be unpacked: {error}. Unpack it yourself.") from None
        return _read(content, str(PurePath(path).parent / name), label, options)

    if not members:
        raise InputError(f"{label}: the zip holds no file. Export it again.")
    if len(members) == 1:
        return read(next(iter(members)), label, options)
    chosen = [name for name in sorted(members) if name == options.sheet or fnmatchcase(name, options.sheet or "*")]
    if not chosen:
        raise InputError(f'{label}: there is no file "{options.sheet}". {suggest(str(options.sheet), members)}')
    try:
        read_by_name = {name: read(name, f"{label}/{name}", replace(options, sheet=None)) for name in chosen}
    except InputError as error:
        raise InputError(f"{error} The zip holds {len(members)} files: `sheet` chooses among them.") from None
    if any(len(sheets) > 1 for sheets in read_by_name.values()):
        raise InputError(f"{label}: the zip holds several files, and one has several sheets. Unpack it.")
    return {name: table for name, sheets in read_by_name.items() for table in sheets.values()}


def _partitions(path: str) -> dict[str, str | None]:
    """The values in folders named as Hive and Spark name them: `day=2024-01-31/`. They stay text, so `007` does."""
    folders = [folder for folder in PurePath(path).parent.parts if "=" in folder]
    if not folders:
        return {}
    schema = pa.schema([(name, pa.string()) for name in {folder.partition("=")[0] for folder in folders}])
    return _dataset.get_partition_keys(_dataset.HivePartitioning(schema).parse("/".join([*folders, ""])))


def _with_partitions(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """A column of the file itself comes before a folder of the same name."""
    wanted = options.wanted or {name: name for name in (*frame, *sorted(options.partitions))}
    for column, name in wanted.items():
        if column not in frame:
            value = next(value for key, value in options.partitions.items() if same_name(key, name))
            frame[column] = pd.Categorical(pd.Series([value], dtype="str")).take(np.zeros(len(frame), np.intp))
    return frame[list(wanted)] if options.partitions else frame
