"""A folder on any fsspec file system, whose files appear whole or not at all."""

import json
import os
import posixpath
import uuid
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from hitherto.errors import HithertoError, InputError, reaching
from hitherto.store.formats import to_json
from hitherto.store.manifest import Manifest, digest

FORMAT = 2
"""Format 2 added the question to what is issued. `results.issued.migrate` brings format 1 up to it."""
_MARKER = "store.json"
_PARTIAL = ".partial"
_OBJECT_STORES = ("s3://", "gs://", "gcs://")  # An upload to these appears whole by itself.
_FILES = (
    "predictions.csv",
    "actions.csv",
    "totals.csv",
    "metrics.csv",
    "summary.json",
    "report.html",
    "survey.json",
    "seen.json",
)
_FOLDERS = ("labels", "features", "models", "predictions", "quarantine")
_WORKING_FOLDERS = ("manifests", "rows", "snapshots")
_RECORDS = ("issued", "history")
"""What cannot be rebuilt. These are only added to, so they may be all that a restored store holds."""


class Store:
    def __init__(self, location: str | Path) -> None:
        try:
            # Another process may write at any time, so no listing is remembered.
            self.fs, self.root = url_to_fs(str(location), use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"cannot open the output folder: {error}. For S3, install hitherto[s3].") from None
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.location = self.root if self.is_local else str(location)
        self._checksums: dict[tuple[str, str], str] = {}

    def url(self, path: str) -> str:
        """Where a file is, for people: a remote store's user and password are left out."""
        return self._full(path) if self.is_local else self.fs.unstrip_protocol(self._full(path))

    def read(self, path: str) -> bytes | None:
        with reaching(self.url(path)), suppress(FileNotFoundError, NotADirectoryError):
            return self.fs.cat_file(self._full(path))
        return None

    def read_json(self, path: str, keys: Set[str] = frozenset()) -> Any:
        """None where the file is absent, where a power cut left it damaged, or where it lacks one of `keys`."""
        with suppress(ValueError):
            value = json.loads(self.read(path) or "")
            return value if isinstance(value, dict) and keys <= value.keys() else None
        return None

    def write(self, path: str, content: bytes, durable: bool = False) -> None:
        """`durable` is for what cannot be rebuilt: it reaches the disk before it replaces anything."""
        target, partial = self._full(path), self._full(f"{_PARTIAL}/{uuid.uuid4().hex}")
        try:
            if self.fs.unstrip_protocol(target).startswith(_OBJECT_STORES):
                self.fs.pipe_file(target, content)
                return
            for folder in map(posixpath.dirname, (partial, target)):
                self.fs.makedirs(folder, exist_ok=True)
            self.fs.pipe_file(partial, content)
            if durable and self.is_local:
                with Path(partial).open("rb+") as file:
                    os.fsync(file.fileno())
            (os.replace if self.is_local else self.fs.mv)(partial, target)
        except OSError as error:
            with suppress(OSError):
                self.fs.rm_file(partial)
            # Windows refuses to replace a file that a program has open.
            in_use = isinstance(error, PermissionError) and self.is_local and self.fs.exists(target)
            fix = "Close it in Excel or whatever has it open, or allow writing to it," if in_use else "Fix that"
            raise HithertoError(
                f"cannot write {self.url(path)}: {error.strerror or error}. {fix} and run again: "
                "what was finished is kept."
            ) from error

    def write_json(self, path: str, value: Any) -> None:
        self.write(path, to_json(value))

    def remove(self, path: str) -> None:
        with reaching(self.url(path)), suppress(FileNotFoundError):
            self.fs.rm_file(self._full(path))

    def files(self, *places: str) -> dict[str, str]:
        """Every file at or under these places (default: all results), with a stamp that changes when it does."""
        found: dict[str, Any] = {}
        for place in places or (*_FILES, *_FOLDERS, *_RECORDS):
            found |= {
                path: info or self.fs.info(path) for path, info in self.fs.find(self._full(place), detail=True).items()
            }
        return {path[len(self._full("")) :]: _stamp(info) for path, info in sorted(found.items())}

    def stamp(self, path: str) -> str:
        return _stamp(self.fs.info(self._full(path)))

    def checksum(self, path: str, stamp: str) -> str:
        """The fingerprint of a file's bytes, which are read once for each stamp."""
        if (path, stamp) not in self._checksums:
            self._checksums[path, stamp] = digest(self.read(path) or b"")
        return self._checksums[path, stamp]

    def manifests(self) -> dict[tuple[str, str | None], Manifest]:
        paths = [self._full(path) for path in self.files("manifests")]
        found = []
        # One at a time on a disk, but all at once where each file is a request.
        contents = self.fs.cat_ranges(paths, [None] * len(paths), [None] * len(paths)) if paths else []
        for content in contents:
            with suppress(ValueError, TypeError, KeyError):  # Damaged, or removed since: it will be rebuilt.
                found.append(Manifest.from_json(json.loads(content)))
        return {(manifest.stage, manifest.key): manifest for manifest in found}

    def write_manifest(self, manifest: Manifest) -> None:
        self.write_json(_manifest_path(manifest.stage, manifest.key), manifest)

    def remove_manifest(self, stage: str, key: str | None) -> None:
        self.remove(_manifest_path(stage, key))

    def exists_for(self, project: str) -> bool:
        """Whether this project has written here. The store of another project, or in a later format, is refused."""
        marker = self._marker()
        if marker and marker["format"] not in range(1, FORMAT + 1):
            raise InputError(
                f"{self.url('')} is in format {marker['format']}, and this version of Hitherto uses format {FORMAT}. "
                "Choose another --out, or use the version that wrote it."
            )
        if marker and marker["project"] != project:
            raise InputError(
                f'{self.url("")} holds the results of "{marker["project"]}", not of "{project}". Choose another --out.'
            )
        return bool(marker)

    def spec_file(self) -> str | None:
        """The name of the YAML file whose results these are, where that is known."""
        return self._marker().get("spec")

    @contextmanager
    def writing(self, project: str, spec_file: str | None = None) -> Iterator[None]:
        """Waits for other runs on a local store to finish. The lock ends with its process, however that ends."""
        from filelock import FileLock

        if not self.is_local:
            self._claim(project, spec_file)
            yield
            return
        lock = FileLock(self._full(".lock"))
        try:
            self.fs.makedirs(self.root, exist_ok=True)
            lock.acquire()
        except OSError as error:
            raise InputError(f"cannot write to {self.root}: {error.strerror}. Choose another --out.") from None
        try:
            self._claim(project, spec_file)
            for left_by_a_killed_run in self.files(_PARTIAL):
                self.remove(left_by_a_killed_run)
            yield
        finally:
            lock.release()

    def _claim(self, project: str, spec_file: str | None) -> None:
        # Asked twice, because on a store without a lock, another run may have begun in the meantime.
        theirs = not self.exists_for(project) and self.files(_MARKER, *_FILES, *_FOLDERS, *_WORKING_FOLDERS)
        if theirs and not self.exists_for(project):
            raise InputError(
                f"{self.url(min(theirs))} is not Hitherto's, and could be overwritten. Choose another --out."
            )
        marker = {"format": FORMAT, "project": project, "spec": spec_file or self.spec_file()}
        if marker != self._marker():
            self.write(_MARKER, to_json(marker), durable=True)

    def _marker(self) -> dict[str, Any]:
        return self.read_json(_MARKER, keys={"format", "project"}) or {}

    def _full(self, path: str) -> str:
        return f"{self.root.rstrip('/')}/{path}"


def _stamp(info: dict[str, Any]) -> str:
    """An object store's version of a file, or else its times. A local file's `created` is its last change of status."""
    version = info.get("ETag") or info.get("etag") or [info.get("mtime"), info.get("created")]
    return digest([info["size"], version])[:16]


def _manifest_path(stage: str, key: str | None) -> str:
    step, _, table = stage.partition("/")
    return "/".join(quote(part, safe="") for part in ("manifests", step, table, key) if part) + ".json"
