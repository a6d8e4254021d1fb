"""The commands. Each imports what it needs, so that help and errors in the YAML file come at once."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dagster_hitherto.cli.terminal import ask, console, say, show_error, show_first_rows
from hitherto.errors import HithertoError, InputError, suggest

if TYPE_CHECKING:
    from hitherto.project import Project

DEMO_FOLDER = Path("hitherto-demo")

app = typer.Typer(
    help="Monthly predictions from timestamped tables, and an honest record of how they would have fared.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The project's YAML file.")]
Out = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The folder or fsspec URL of the results. Default: output/NAME beside the spec."),
]
At = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2024-03-15 or 2024-03-15T14:00. Default: the latest.")
]
Tenant = Annotated[str | None, typer.Option(metavar="NAME", help="One tenant, where the spec has several.")]


def main() -> None:
    """A `HithertoError` is a message and an exit code. Anything else is a bug, and keeps its traceback."""
    try:
        app(prog_name="hitherto")
    except HithertoError as error:
        show_error(str(error))
        sys.exit(error.exit_code)


@app.command()
def demo(
    name: Annotated[str, typer.Argument(help="retention, collections, inspections, sales or machines.")] = "retention",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"The folder for data, spec and results. Default: {DEMO_FOLDER}.")
    ] = None,
) -> None:
    """Make a synthetic database and its YAML file, and run it."""
    from hitherto.demos import write_demo

    spec = write_demo(name, out or DEMO_FOLDER)
    say(f"The data is synthetic. Its spec is {spec}")
    run(spec, str(out) if out else None)
    say(f"See it in Dagster: {shlex.join(['hitherto', 'ui', str(spec), *(['--out', str(out)] if out else [])])}")


@app.command()
def init(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Files, folders or a database URL.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The YAML file to write.")] = Path("hitherto.yaml"),
    name: Annotated[str | None, typer.Option(help="The project's name.")] = None,
    entity: Annotated[str | None, typer.Option(metavar="COLUMN", help="Who or what gets a prediction.")] = None,
    predict: Annotated[str | None, typer.Option(metavar="TABLE[.COLUMN]", help="What to predict.")] = None,
    kind: Annotated[str | None, typer.Option(help="window, event, forecast or time_to_event.")] = None,
    horizon: Annotated[str | None, typer.Option(metavar="DURATION", help="How far ahead, such as 3mo.")] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="Such as America/Chicago.")] = None,
    dates: Annotated[str | None, typer.Option(help="day-first or month-first, for dates like 03/04/2024.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of CSV files that are not UTF-8, such as cp1252.")] = None,
    known: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="When an event's outcome is known: 12h, a date column or at-once."),
    ] = None,
    given: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help="An event's columns that are known beforehand, or none.")
    ] = None,
) -> None:
    """Draft a YAML file from files or a database. In a terminal, it asks what no option has answered."""
    from hitherto.draft import Answers, write_draft

    answers = Answers(
        name=name,
        entity=entity,
        predict=predict,
        kind=kind,
        horizon=horizon,
        timezone=timezone,
        dates=dates,
        encoding=encoding,
        known=known,
        given=given,
    )
    draft = write_draft(sources, out, answers, ask if sys.stdin.isatty() and console.is_terminal else None)
    for note in draft.notes:
        say(note)
    say(f"Wrote {out}. Next: {shlex.join(['hitherto', 'run', str(out)])}")


@app.command()
def plan(
    spec: SpecFile,
    out: Out = None,
    tenant: Tenant = None,
    features: Annotated[bool, typer.Option("--features", help="Print every feature as YAML instead.")] = False,
) -> None:
    """Validate the spec, and show its windows and what a run would do and why."""
    for project in _projects(spec, out, tenant):
        from hitherto.commands.plan import show_plan
        from hitherto.features.describe import as_yaml
        from hitherto.runner import Runner

        if features:
            typer.echo(as_yaml(project.kind.features))
        else:
            console.print(show_plan(Runner(project, out)))


@app.command()
def run(
    spec: SpecFile,
    out: Out = None,
    tenant: Tenant = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask scheduler, or `local`.")
    ] = None,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Go on although a source lost or rewrote history.")
    ] = False,
) -> None:
    """Materialize what is missing or stale, through Dagster."""
    projects = _projects(spec, out, tenant, announce=True)
    from dagster_hitherto.cli.run import run_projects

    run_projects(projects, out, dask, accept_changes)


@app.command()
def ui(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="One YAML file for each project.")],
    out: Out = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Open the Dagster UI, with its daemon, on the history of `hitherto run`."""
    from hitherto.validate import read_spec

    names = [read_spec(spec).name.replace("-", "_") for spec in specs]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise InputError(f'{specs[index]}: name: "{name}" is taken by {specs[names.index(name)]}. Rename one.')
    from dagster_hitherto.ui import serve

    def announce(url: str) -> None:
        say(f"Dagster is at {url} (Ctrl-C stops it). Automation has the sensors and schedules to turn on.")
        if console.is_terminal:
            typer.launch(url)

    serve(specs, out, port, announce)


@app.command()
def predict(spec: SpecFile, at: At = None, out: Out = None, tenant: Tenant = None) -> None:
    """Score at any instant with the latest model from before it. Prints CSV unless the output is a terminal."""
    project = _one_project(spec, out, tenant)
    from hitherto.runner import Runner
    from hitherto.store.formats import to_csv

    predictions = Runner(project, out).predict(at)
    if console.is_terminal:
        show_first_rows(predictions)
    else:
        typer.echo(to_csv(predictions), nl=False)


@app.command()
def explain(
    spec: SpecFile,
    entity: Annotated[list[str], typer.Argument(metavar="ID...", help="One value for each entity column.")],
    at: At = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Show instead how far the score has moved since then, and why.")
    ] = None,
    out: Out = None,
    tenant: Tenant = None,
) -> None:
    """Show one entity's score, its reasons, and the source rows behind them."""
    project = _one_project(spec, out, tenant)
    from hitherto.commands.explain import show_explanation
    from hitherto.commands.since import show_move
    from hitherto.runner import Runner

    runner = Runner(project, out)
    console.print(show_explanation(runner, entity, at) if since is None else show_move(runner, entity, since, at))


@app.command()
def compare(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="Two or more YAML files.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Keep each one's results in DIR/NAME. Default: output/NAME.")
    ] = None,
    tenant: Tenant = None,
) -> None:
    """Bring several specs' backtests up to date, and test each against the first on the rows that they share."""
    projects = [_one_project(spec, None, tenant) for spec in specs]
    import hitherto
    from hitherto.commands.compare import show_comparison

    with console.status("Bringing the backtests up to date"):
        found = hitherto.compare(*projects, out=out, stored=True)
    console.print(show_comparison(found))


@app.command()
def erase(
    spec: SpecFile,
    entity: Annotated[list[str], typer.Argument(metavar="ID...", help="One value for each entity column.")],
    out: Out = None,
    tenant: Tenant = None,
) -> None:
    """Remove one entity from the history that `keep_history` has kept."""
    project = _one_project(spec, out, tenant)
    from hitherto.runner import Runner

    for table, rows in Runner(project, out).erase(entity).items():
        say(f"{table}: erased {rows:,} kept rows.")
    say("Remove it from the sources too, and then run again to rebuild the results without it.")


def _projects(spec: Path, out: str | None, tenant: str | None, announce: bool = False) -> list["Project"]:
    """The project, each of its tenants, or the one that is named."""
    from hitherto import load
    from hitherto.deliver.webhook import announce_error

    project = load(spec)
    if not project.spec.tenants:
        if tenant:
            raise InputError(f"--tenant: {spec} has no tenants. Leave the option out.")
        return [project]
    try:
        names = project.tenants(out)
    except HithertoError as error:
        if announce:
            announce_error(project, error)
        raise
    if tenant and tenant not in names:
        raise InputError(f'--tenant: there is no tenant "{tenant}". {suggest(tenant, names)}')
    return [project.for_tenant(name) for name in ([tenant] if tenant else names)]


def _one_project(spec: Path, out: str | None, tenant: str | None) -> "Project":
    first, *others = _projects(spec, out, tenant)
    if others:
        raise InputError(f"{spec} has {len(others) + 1} tenants. Name one, such as: --tenant {first.tenant}")
    return first
