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
from hitherto.store.manifest import Manifest

FORMAT = 1
_MARKER = "store.json"
_PARTIAL = ".partial"
_OBJECT_STORES = ("s3://", "gs://", "gcs://")  # An upload to these appears whole by itself.
_FILES = ("predictions.csv", "metrics.csv", "summary.json", "report.html", "survey.json", "seen.json")
_FOLDERS = ("labels", "features", "models", "predictions", "quarantine")
_WORKING_FOLDERS = ("manifests", "issued", "rows", "snapshots")


class Store:
    def __init__(self, location: str | Path) -> None:
        try:
            # Another process may write at any time, so no listing is remembered.
            self.fs, self.root = url_to_fs(str(location), use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"cannot open the output folder: {error}. For S3, install hitherto[s3].") from None
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.location = self.root if self.is_local else str(location)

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

    def sizes(self, *places: str) -> dict[str, int]:
        """Every file at or under these places (default: all results), by its path in the store."""
        found: dict[str, Any] = {}
        for place in places or (*_FILES, *_FOLDERS):
            with reaching(self.url(place)):
                listed = self.fs.find(self._full(place), detail=True)
                found |= {path: info or self.fs.info(path) for path, info in listed.items()}
        return {path[len(self._full("")) :]: info["size"] for path, info in sorted(found.items())}

    def manifests(self) -> dict[tuple[str, str | None], Manifest]:
        paths = [self._full(path) for path in self.sizes("manifests")]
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
        """Whether this project has written here. The store of another project, or in another format, is refused."""
        marker = self.read_json(_MARKER)
        if marker and marker["format"] != FORMAT:
            raise InputError(
                f"{self.url('')} is in format {marker['format']}, and this version of Hitherto uses format {FORMAT}. "
                "Choose another --out, or use the version that wrote it."
            )
        if marker and marker["project"] != project:
            raise InputError(
                f'{self.url("")} holds the results of "{marker["project"]}", not of "{project}". Choose another --out.'
            )
        return bool(marker)

    @contextmanager
    def writing(self, project: str) -> Iterator[None]:
        """Waits for other runs on a local store to finish. The lock ends with its process, however that ends."""
        from filelock import FileLock

        if not self.is_local:
            self._claim(project)
            yield
            return
        lock = FileLock(self._full(".lock"))
        try:
            self.fs.makedirs(self.root, exist_ok=True)
            lock.acquire()
        except OSError as error:
            raise InputError(f"cannot write to {self.root}: {error.strerror}. Choose another --out.") from None
        try:
            self._claim(project)
            for left_by_a_killed_run in self.sizes(_PARTIAL):
                self.remove(left_by_a_killed_run)
            yield
        finally:
            lock.release()

    def _claim(self, project: str) -> None:
        if self.exists_for(project):
            return
        # Asked again, because on a store without a lock, another run may have begun in the meantime.
        if (theirs := self.sizes(*_FILES, *_FOLDERS, *_WORKING_FOLDERS)) and not self.exists_for(project):
            raise InputError(
                f"{self.url(min(theirs))} is not Hitherto's, and could be overwritten. Choose another --out."
            )
        self.write_json(_MARKER, {"format": FORMAT, "project": project})

    def _full(self, path: str) -> str:
        return f"{self.root.rstrip('/')}/{path}"


def _manifest_path(stage: str, key: str | None) -> str:
    step, _, table = stage.partition("/")
    return "/".join(quote(part, safe="") for part in ("manifests", step, table, key) if part) + ".json"
