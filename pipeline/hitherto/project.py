"""The Python API."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hitherto.dataset import Dataset
from hitherto.report.notebook import progress_bar, project_html
from hitherto.runner import Runner
from hitherto.validate import read_spec

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.results import Results


def load(source: str | Path | Mapping[str, Any], tables: "Mapping[str, pd.DataFrame] | None" = None) -> "Project":
    """The project in a YAML file, or in a dict of the same shape. A frame in `tables` replaces that table's source."""
    project = Project(read_spec(source), tables)
    project.file = None if isinstance(source, Mapping) else Path(source).name
    return project


class Project(Dataset):
    """A spec and its data. Each source is read once, when it is first needed: load again to see later changes."""

    def _repr_html_(self) -> str:
        return project_html(self.spec)

    def features(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        """Any frame of entity and `as_of`: those rows, in that order, with their features."""
        return self.kind.with_features(rows)

    def labels(self, month: Any) -> "pd.DataFrame":
        """The rows of a cutoff such as "2024-01", with their labels as they are known now."""
        from hitherto.runner.predict import instant_of

        kind = self.kind
        return kind.labels(kind.rows(kind.calendar.cutoff(instant_of(month, kind))))

    def backtest(self, out: str | Path | None = None, accept_changes: bool = False) -> "Results":
        """Predicts and scores every cutoff. With `out`, the work is stored there, and only what is stale is redone."""
        with self._runner(out, accept_changes) as runner:
            runner.run_all(report=False)
            return runner.results()

    def predict(self, at: Any = None, out: str | Path | None = None) -> "pd.DataFrame":
        """Scores at any instant with the latest model from before it. Default: as far as the data is complete."""
        with self._runner(out) as runner:
            return runner.predict(at)

    @contextmanager
    def _runner(self, out: str | Path | None, accept_changes: bool = False) -> Iterator[Runner]:
        """A runner that tells no one. Without `out`, its store is in memory, and ends with it."""
        location = f"memory://{uuid.uuid4().hex}" if out is None else out
        runner = Runner(self, location, progress_bar(), announce=False, accept_changes=accept_changes)
        if out is None:
            self.use_store(None)
        try:
            yield runner
        finally:
            if out is None and runner.store.fs.exists(runner.store.root):
                runner.store.fs.rm(runner.store.root, recursive=True)
