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
    """Validates a spec, and gives its project. No source is read until it is needed.

    Parameters
    ----------
    source : str, Path or dict
        The path of a YAML file, or a dict of the same shape. Relative paths in a file start at its folder, and in a
        dict at the working directory.
    tables : dict of str to frame, optional
        A pandas, Polars or Arrow frame for any of the spec's tables, by name. It replaces that table's source.

    Returns
    -------
    Project

    Raises
    ------
    InputError
        If the spec is wrong. The message gives the place, the value and the fix.

    Examples
    --------
    >>> project = hitherto.load("shop.yaml", tables={"orders": pd.read_csv("orders.csv")})
    >>> project.spec.entity
    ['customer']
    """
    project = Project(read_spec(source), tables)
    project.file = None if isinstance(source, Mapping) else Path(source).name
    return project


def compare(
    *specs: "str | Path | Mapping[str, Any] | Project", out: str | Path | None = None, stored: bool = False
) -> "SpecComparison":
    """Backtests two or more projects, and tests each against the first on the rows that they share.

    Parameters
    ----------
    *specs : str, Path, dict or Project
        Two or more projects, or anything that `load` takes. They must ask the same question.
    out : str or Path, optional
        Stores the work in this folder or fsspec URL, in a folder for each spec.
    stored : bool, default False
        Stores the work in each project's own output folder. With neither this nor `out`, it is done in memory.

    Returns
    -------
    SpecComparison
        Its `comparison` has the paired test of each later spec's `best` against that of the first.

    Raises
    ------
    InputError
        If the specs' labels differ, or they share no scored row.

    Examples
    --------
    >>> found = hitherto.compare("shop.yaml", "fewer-features.yaml")
    >>> [(each.model, each.against) for each in found.comparison]
    [('fewer-features', 'shop')]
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
    """A spec and its data, as `load` gives them.

    Each source is read once, when it is first needed: load again to see later changes. No method issues, delivers or
    announces anything. Where the spec has tenants, work with one at a time, from `for_tenant`.

    Attributes
    ----------
    spec : Spec
        The validated settings.
    tenant : str or None
        The tenant whose project this is.
    """

    def _repr_html_(self) -> str:
        return project_html(self.spec)

    def features(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        """Computes the features of any entities at any instants, each from what was known before its instant.

        Parameters
        ----------
        rows : DataFrame
            The entity's columns, and `as_of`. A time without a zone is in the project's.

        Returns
        -------
        DataFrame
            Those rows, in that order, with a column for each feature of the latest list. Encoders are not applied.

        Examples
        --------
        >>> rows = pd.DataFrame({"customer": ["c042"], "as_of": pd.to_datetime(["2024-03-15"])})
        >>> list(hitherto.load("shop.yaml").features(rows))
        ['customer', 'as_of', 'bought', 'pages']
        """
        return self.kind.with_features(rows)

    def labels(self, month: Any) -> "pd.DataFrame":
        """Gives one cutoff's rows, with their labels as they are known now.

        Parameters
        ----------
        month : str or Timestamp
            The cutoff, such as "2024-01".

        Returns
        -------
        DataFrame
            The rows' ids, `label` and `label_known_at`. A label that has not closed is missing.

        Examples
        --------
        >>> list(hitherto.load("shop.yaml").labels("2024-01"))
        ['customer', 'as_of', 'label', 'label_known_at']
        """
        from hitherto.runner.predict import instant_of

        kind = self.kind
        return kind.labels(kind.rows(kind.calendar.cutoff(instant_of(month, kind))))

    def backtest(self, out: str | Path | None = None, accept_changes: bool = False) -> "Results":
        """Fits, predicts and scores at every cutoff.

        Parameters
        ----------
        out : str or Path, optional
            A folder or fsspec URL to store the work in, which `hitherto run` can share. Only what is stale there is
            built again. Default: the work is done in memory.
        accept_changes : bool, default False
            Goes on although a source has lost or rewritten its past since the last run in `out`.

        Returns
        -------
        Results

        Raises
        ------
        InputError
            If the data is wrong.
        CheckFailed
            If a blocking check fails.

        Examples
        --------
        >>> results = hitherto.load("shop.yaml").backtest()
        >>> sorted(set(results.metrics["model"]))
        ['baseline', 'best', 'linear']
        """
        with self._runner(out, accept_changes) as runner:
            runner.run_all(report=False)
            return runner.results()

    def predict(self, at: Any = None, out: str | Path | None = None) -> "pd.DataFrame":
        """Scores at any instant, with the latest model from before it.

        Parameters
        ----------
        at : str or Timestamp, optional
            The instant, such as "2024-03-15 14:00". One beyond the data is refused. Default: as far as the data is
            complete.
        out : str or Path, optional
            A store to take the model from, as in `backtest`. Default: it is fitted in memory.

        Returns
        -------
        DataFrame
            The predictions of `best`, ranked and with reasons, as in `predictions.csv`.

        Examples
        --------
        >>> list(hitherto.load("shop.yaml").predict("2024-05-15"))
        ['rank', 'customer', 'as_of', 'prediction', 'reasons']
        """
        with self._runner(out) as runner:
            return runner.predict(at)

    def actions(self, at: Any = None, out: str | Path | None = None) -> "pd.DataFrame":
        """Lists whom to act on at any instant. The spec must have `act`.

        Parameters
        ----------
        at, out : optional
            As in `predict`.

        Returns
        -------
        DataFrame
            The list, with the largest gain first, as in `actions.csv`.
        """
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
            runner.close()
            if out is None and runner.store.fs.exists(runner.store.root):
                runner.store.fs.rm(runner.store.root, recursive=True)
