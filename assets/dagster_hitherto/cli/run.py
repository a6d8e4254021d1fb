"""`hitherto run`: progress while it works, and then the results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from dagster_hitherto.cli.terminal import console, say, show_error
from dagster_hitherto.home import is_caught_up
from hitherto.errors import CheckFailed, HithertoError
from hitherto.project import Project
from hitherto.report.terminal import show_results
from hitherto.runner import Runner
from hitherto.runner.graph import BuildGraph
from hitherto.store import Manifest


def run_projects(projects: Sequence[Project], out: str | None, dask: str | None, accept_changes: bool) -> None:
    """One tenant's failure does not stop the others. The error that ends the command has the worst exit code."""
    errors: dict[str, HithertoError] = {}
    for project in projects:
        if project.tenant is None:
            _run(project, out, dask, accept_changes)
            continue
        say(f"\nTenant {project.tenant}", "bold")
        try:
            _run(project, out, dask, accept_changes)
        except HithertoError as error:
            show_error(str(error))
            errors[project.tenant] = error
    if errors:
        worst = max(errors.values(), key=lambda error: error.exit_code)
        raise type(worst)(f"{len(errors)} of {len(projects)} tenants failed: {', '.join(errors)}.")


class _Bars:
    """A bar for each stage. The tables' stages share one, since there may be many."""

    def __init__(self) -> None:
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=console, refresh_per_second=4)
        self._tasks: dict[str, TaskID] = {}
        self._done: dict[str, int] = {}

    @contextmanager
    def showing(self, stages: Sequence[str]) -> Iterator[None]:
        steps = [stage.partition("/")[0] for stage in stages]
        for step in dict.fromkeys(steps):
            self._tasks[step] = self._progress.add_task(step, total=steps.count(step), start=False)
        with self._progress:
            yield

    def update(self, stage: str, done: int, _total: int) -> None:
        if (task := self._tasks.get(stage.partition("/")[0])) is not None:
            self._progress.start_task(task)
            self._progress.advance(task, done and done - self._done[stage])
            self._done[stage] = done


def _run(project: Project, out: str | None, dask: str | None, accept_changes: bool) -> None:
    bars = _Bars()
    with Runner(project, out, progress=bars.update, dask=dask, accept_changes=accept_changes) as runner:
        with runner.announcing():
            project.owner_of(runner.store)  # Refused here, an edited copy leaves no failed run in Dagster.
            with console.status("Looking at the sources"):
                plan = runner.plan()
            _show_graph(runner.graph)
            if not plan:
                say("Nothing is missing or stale.")
            if plan or not is_caught_up(runner, out):
                from dagster_hitherto.launch import materialize

                with bars.showing([pending.stage for pending in plan]):
                    materialize(runner, out)
        if failures := runner.failures():
            raise CheckFailed(_describe(failures))
        console.print(show_results(runner.summary()))
        say(f"Report: {runner.store.url('report.html')}", "bold")


def _show_graph(graph: BuildGraph) -> None:
    until = graph.complete_until.replace("T00:00:00", " 00:00").replace("+00:00", " UTC")
    say(f"complete_until: {until}. {len(graph.cutoffs)} cutoffs, {graph.cutoffs[0]} to {graph.cutoffs[-1]}.")
    if graph.waiting not in ("", *graph.notes):
        say(graph.waiting)
    for note in (*graph.strays, *graph.notes):
        say(note, "yellow")


def _describe(failures: Sequence[Manifest]) -> str:
    """The first failure of each check, since one cause tends to fail every month."""
    found: dict[tuple[str, str], list[str]] = {}
    for manifest in failures:
        for verdict in manifest.verdicts:
            if verdict.blocking and not verdict.passed:
                found.setdefault((manifest.stage, verdict.check), []).append(f"{manifest.key}: {verdict.message}")
    lines = [
        f"the check {check} failed on {stage} {first}{f' It also failed at {len(rest)} later cutoffs.' if rest else ''}"
        for (stage, check), (first, *rest) in found.items()
    ]
    return "\n".join([*lines, "Nothing that depends on a failed partition was built."])
