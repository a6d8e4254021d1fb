"""The Python API."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hitherto.dataset import Dataset
from hitherto.errors import InputError
from hitherto.report.notebook import progress_bar, project_html
from hitherto.runner import Runner
from hitherto.store import Store
from hitherto.validate import read_spec

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.results import Results
    from hitherto.results.compare import SpecComparison


def load(source: str | Path | Mapping[str, Any], tables: "Mapping[str, pd.DataFrame] | None" = None) -> "Project":
    """The project in a YAML file, or in a dict of the same shape. A frame in `tables` replaces that table's source."""
    project = Project(read_spec(source), tables)
    project.file = None if isinstance(source, Mapping) else Path(source).name
    return project


def compare(
    *specs: "str | Path | Mapping[str, Any] | Project", out: str | Path | None = None, stored: bool = False
) -> "SpecComparison":
    """Backtests two or more projects, and tests each against the first on the rows that they share.

    The work is done in memory, unless it is `stored` in each project's own output folder, or in a folder of `out`.
    Raises `InputError` where their labels differ.
    """
    from hitherto.results.compare import compare_results, refuse_other_labels, refuse_other_questions

    if len(specs) < 2:
        raise InputError("a comparison needs two specs or more. Name another.")
    loaded = [each if isinstance(each, Project) else load(each) for each in specs]
    projects = dict(zip(_titles(loaded), loaded, strict=True))
    refuse_other_questions({title: project.spec for title, project in projects.items()})
    folders = {title: _folder(project, title, out) if out or stored else None for title, project in projects.items()}
    for title, project in projects.items():
        project.require_one_tenant()
        project.use_store(Store(project.output(folders[title])) if folders[title] else None)
    refuse_other_labels({title: project.kind for title, project in projects.items()})
    return compare_results({title: project.backtest(folders[title]) for title, project in projects.items()})


def _titles(projects: Sequence["Project"]) -> list[str]:
    """Their names or, where two share one, as a copied file does, their files' names or else their numbers."""
    names = [project.spec.name for project in projects]
    files = [Path(project.file or project.spec.name).stem for project in projects]
    numbered = [f"{name}-{number}" for number, name in enumerate(files, 1)]
    return next(titles for titles in (names, files, numbered) if len(set(titles)) == len(titles))


def _folder(project: "Project", title: str, out: str | Path | None) -> str | None:
    """Where two specs have one name, only the one that has run in its folder works there.

    The other gets a folder beside it, or works in memory if it needs the history that is kept in the usual one.
    """
    name, root = project.spec.name, str(out or project.spec.folder / "output").rstrip("/")
    usual = f"{root}/{name}"
    if title == name or (not out and project.file and Store(project.output(usual)).spec_file() == project.file):
        return usual
    return None if any(table.keep_history for table in project.spec.tables.values()) else f"{usual}.{title}"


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

    def actions(self, at: Any = None, out: str | Path | None = None) -> "pd.DataFrame":
        """Whom to act on at any instant, as `act` says. Default: as far as the data is complete."""
        with self._runner(out) as runner:
            return runner.actions(at)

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
