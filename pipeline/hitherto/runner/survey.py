"""A run's one look at its sources, which gives the build graph and is stored for the runs after it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from hitherto.dataset import Dataset
from hitherto.errors import HithertoError, InputError
from hitherto.runner import versions
from hitherto.runner.graph import BuildGraph
from hitherto.store import Store, digest

_GRAPH = "survey.json"


class Survey:
    def __init__(self, project: Dataset, store: Store, accept_changes: bool) -> None:
        self.project = project
        self.store = store
        self._name = "/".join(filter(None, (project.spec.name, project.tenant)))
        self._accept_changes = accept_changes
        self._graph: BuildGraph | None = None
        self._has_read = self._has_remembered = False

    @property
    def graph(self) -> BuildGraph:
        """The stored graph while it holds, or else a new one, for which the sources are read."""
        if self._graph is None:
            stored = self.stored()
            if stored.get("token") == self.token(self.project.signature):
                self._graph = BuildGraph(**stored)
        return self._graph or self.read()

    def token(self, signature: list[str]) -> str:
        return digest([self.project.spec.model_dump(), versions.engine_version(), self._own_code, signature])

    def stored(self) -> dict[str, Any]:
        """The graph of the last run, whether or not it still holds."""
        return (self.store.exists_for(self._name) and self.store.read_json(_GRAPH)) or {}

    def read(self) -> BuildGraph:
        """The graph of the data in hand. Nothing is built on any other, since a source may change at any time."""
        if not self._has_read or self._graph is None:
            from hitherto.runner.staleness import build_graph

            token, exists = self.token(self.project.signature), self.store.exists_for(self._name)
            if is_ours := self._owns_the_store():
                self.project.refuse_lost_history(self.store, self._accept_changes)
            self._graph, self._has_read = build_graph(self.project, token, self._own_code), True
            if exists and is_ours:
                with suppress(HithertoError):  # A plan may be asked of a read-only store.
                    self._remember(self._graph)
        return self._graph

    @contextmanager
    def writing(self) -> Iterator[BuildGraph]:
        """Locks the store. The sources are read first, so that bad input leaves it untouched."""
        from hitherto.results import issued

        owner, graph = self._owner, self.read()
        with self.store.writing(self._name, owner):
            issued.migrate(self.store, issued.question_of(self.project.spec.as_given()))
            self._remember(graph)
            yield graph

    @contextmanager
    def forgetting(self) -> Iterator[None]:
        """Locks the store for a change that no signature shows. The next run then reads the sources again."""
        with self.store.writing(self._name):
            self.store.remove(_GRAPH)
            yield

    @cached_property
    def _own_code(self) -> dict[str, str]:
        return versions.own_code(self.project.spec)

    @cached_property
    def _owner(self) -> str | None:
        return self.project.owner_of(self.store)

    def _owns_the_store(self) -> bool:
        """An edited copy of the store's YAML file may look at the store, as a plan does, but not write to it."""
        try:
            _ = self._owner
        except InputError:
            return False
        return True

    def _remember(self, graph: BuildGraph) -> None:
        """The graph is written last, since it says that the sources need not be read again."""
        if not self._has_remembered:
            self.project.remember(self.store)
            self.store.write_json(_GRAPH, graph)
            self._has_remembered = True
