"""The store set beside the build graph: which partitions are current, stale, failed or blocked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from hitherto.errors import CheckFailed, HithertoError
from hitherto.runner.graph import BuildGraph, Place
from hitherto.store import Manifest, Store, digest
from hitherto.store.formats import from_parquet

if TYPE_CHECKING:
    import pandas as pd


class Pending(NamedTuple):
    stage: str
    key: str | None
    reason: str


def frame_path(stage: str, key: str) -> str:
    return f"{stage}/{key}.parquet"


def model_path(key: str) -> str:
    return f"models/{key}.pickle"


def training_rows_path(key: str) -> str:
    """A cache of the cutoff's rows with the latest list of features, where that is not their partition's."""
    return f"models/{key}.rows"


class PartitionStates:
    def __init__(self, store: Store, graph: BuildGraph) -> None:
        self.store = store
        self.graph = graph
        self._manifests = store.manifests()
        self._stamps = store.files()
        self._culprits: dict[Place, Manifest | None] = {}

    def places(self) -> Iterator[Place]:
        """Every partition, in an order in which they can be built."""
        return ((stage, key) for stage in self.graph.inputs for key in self.graph.cutoffs)

    def why_stale(self, stage: str, key: str | None, inputs: Mapping[str, str] | None = None) -> str | None:
        """The reason that the stored partition will not do, if there is one."""
        manifest = self._manifests.get((stage, key))
        if manifest is None:
            return "not built yet"
        inputs = inputs or self.graph.inputs[stage][str(key)]
        if changed := [name for name in {**inputs, **manifest.inputs} if inputs.get(name) != manifest.inputs.get(name)]:
            return f"changed: {', '.join(changed)}"
        if stage == "labels" and manifest.status == "failed" and manifest.token != self.graph.token:
            return "failed a check that newer data may pass"  # A silent feed can resume without changing a label.
        lost = [path for path, written in manifest.files.items() if not self._is_intact(path, *written)]
        return f"{lost[0]} was changed or removed" if lost else None

    def stored(self, stage: str, key: str | None) -> Manifest:
        return self._manifests[stage, key]

    def state(self, stage: str, key: str) -> Manifest | None:
        """The partition's manifest as it stands now. None where it has to be built."""
        if key not in self.graph.inputs[stage]:
            known = f"the data is complete until {self.graph.complete_until}"
            return Manifest(stage, key, "waiting", f"not among the cutoffs that the spec and the data allow: {known}")
        if culprit := self._culprit((stage, key)):
            return Manifest(stage, key, "blocked", f"{culprit.name} failed a check: {culprit.reason}")
        return None if self.why_stale(stage, key) else self._manifests[stage, key]

    def pending(self, wanted: Iterable[Place] | None = None) -> list[Pending]:
        """What has to be built so that the wanted partitions (default: all) and their inputs are current."""
        needed = set(self.places() if wanted is None else wanted)
        if wanted is not None:
            for place in reversed(list(self.places())):
                if place in needed:
                    needed.update(self.graph.needs(*place))
        unbuilt = [place for place in self.places() if place in needed and self.state(*place) is None]
        return [Pending(*place, str(self.why_stale(*place))) for place in unbuilt]

    def manifests(self) -> list[Manifest]:
        return [manifest for place in self.places() if (manifest := self.state(*place))]

    def current(self, stage: str, key: str) -> Manifest:
        manifest = self.state(stage, key)
        if manifest is None:
            raise HithertoError(f"{stage} {key} is stale ({self.why_stale(stage, key)}). `hitherto run` builds it.")
        return manifest

    def usable(self, stage: str, key: str) -> Manifest:
        """The manifest of a partition that may be read. One that is stale, or that failed a check, is refused."""
        manifest = self.current(stage, key)
        if manifest.status in ("failed", "blocked"):
            raise CheckFailed(f"{manifest.name} cannot be read: {manifest.reason}")
        return manifest

    def read(self, stage: str, key: str) -> "pd.DataFrame":
        return from_parquet(self.read_packed(stage, key))

    def read_packed(self, stage: str, key: str) -> bytes:
        manifest, path = self.usable(stage, key), frame_path(stage, key)
        if path not in manifest.files:
            raise HithertoError(f"{manifest.name} has no rows to read: {manifest.reason or 'it is only a record'}.")
        content = self.store.read(path)
        if content is None or digest(content) != manifest.files[path][0]:
            self.store.remove_manifest(stage, key)
            raise HithertoError(f"{self.store.url(path)} is not as it was written. Run again to rebuild it.")
        return content

    def commit(self, manifest: Manifest, files: Mapping[str, bytes]) -> Manifest:
        self.write_files(manifest.stage, manifest.key, files)
        return self.record(manifest, {path: digest(content) for path, content in files.items()})

    def write_files(self, stage: str, key: str | None, files: Mapping[str, bytes]) -> None:
        """A partition has no manifest while its files change, so a kill leaves it merely unbuilt."""
        self.store.remove_manifest(stage, key)
        self._manifests.pop((stage, key), None)
        for path in self._paths(stage, key):
            if path not in files:
                self.store.remove(path)
        for path, content in files.items():
            self.store.write(path, content)
            self._stamps[path] = self.store.stamp(path)

    def record(self, manifest: Manifest, checksums: Mapping[str, str]) -> Manifest:
        stage, key = manifest.stage, manifest.key
        self._stamps |= {path: self.store.stamp(path) for path in checksums.keys() - self._stamps.keys()}
        manifest = replace(
            manifest,
            # A fitted model is only a cache, so its partition stands without it.
            files={path: [each, self._stamps[path]] for path, each in checksums.items() if stage != "models"},
            token=self.graph.token,
            built_at=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        self.store.write_manifest(manifest)
        self._manifests[stage, key] = manifest
        if manifest.status == "failed":
            self._culprits.clear()
        return manifest

    def prune(self) -> None:
        """Removes the partitions of cutoffs and tables that the project no longer has."""
        for stage, key in list(self._manifests):
            if key and key not in self.graph.inputs.get(stage, ()):
                for path in self._paths(stage, key):
                    self.store.remove(path)
                self.store.remove_manifest(stage, key)
                del self._manifests[stage, key]

    def _is_intact(self, path: str, checksum: str, stamp: str) -> bool:
        now = self._stamps.get(path)
        return now is not None and (now == stamp or self.store.checksum(path, now) == checksum)

    def _paths(self, stage: str, key: str | None) -> list[str]:
        paths = [model_path(str(key)) if stage == "models" else frame_path(stage, str(key))]
        paths += [training_rows_path(str(key))] if stage == "features" else []
        return [path for path in paths if path in self._stamps]

    def _culprit(self, place: Place) -> Manifest | None:
        """The first partition that this one rests on and that failed a check."""
        if place not in self._culprits:
            failed = (self._culprit(need) or self._failure(need) for need in self.graph.needs(*place))
            self._culprits[place] = next(filter(None, failed), None)
        return self._culprits[place]

    def _failure(self, place: Place) -> Manifest | None:
        manifest = self._manifests.get(place)
        return manifest if manifest and manifest.status == "failed" and not self.why_stale(*place) else None
