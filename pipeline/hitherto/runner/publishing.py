"""The report stage: the files that people and programs read, and the predictions that go out."""

import logging
from contextlib import suppress

import pandas as pd

from hitherto.dataset import Dataset
from hitherto.errors import InputError
from hitherto.history import History
from hitherto.report import write_html
from hitherto.report.headline import headline
from hitherto.results import issued
from hitherto.runner.builder import Builder, Outcome
from hitherto.runner.gather import gather
from hitherto.runner.graph import BuildGraph
from hitherto.store import Manifest, Store, digest
from hitherto.store.formats import to_csv, to_json

_TOTALS_HEADER = b'"level",'
_QUARANTINE_HEADER = b'"file","line","reason"'
_ACTIONS_HEADER = b'"rank",'


def publish(project: Dataset, builder: Builder, inputs: dict[str, str]) -> Manifest:
    states, store = builder.states, builder.states.store
    record = {issue.path: digest(issue.read(store)) for issue in _issues(store)}
    states.prune()
    results = gather(builder, project.tenant)
    predictions = results.latest_in_row_order

    # A backfill of old months issues nothing: a later cutoff still has to be built, or to pass its checks.
    later = [states.state("predictions", key) for key in results.missing if key > (results.latest_cutoff or "")]
    is_newest = bool(results.latest_cutoff) and all(manifest and manifest.usable for manifest in later)
    if is_newest and (why := _why_too_old(store, str(results.latest_cutoff))):
        is_newest, results.notes = False, [*results.notes, why]
        logging.getLogger("hitherto").warning(why)
    summary = results.summary()
    files = {
        "predictions.csv": to_csv(results.latest),
        "metrics.csv": to_csv(results.metrics),
        "summary.json": to_json({"headline": headline(summary).sentence} | summary),
        "report.html": write_html(results).encode(),
    }
    optional = (("actions.csv", results.actions, _ACTIONS_HEADER), ("totals.csv", results.totals, _TOTALS_HEADER))
    for name, table, header in optional:
        if table is not None:
            files[name] = to_csv(table)
        elif (store.read(name) or b"").startswith(header):
            store.remove(name)
    for name, cleaned in project.cleaned.items():
        path = f"quarantine/{name.replace('/', '_')}.csv"
        if len(cleaned.quarantine):
            files[path] = to_csv(cleaned.quarantine)
        elif (store.read(path) or b"").startswith(_QUARANTINE_HEADER):
            store.remove(path)

    if is_newest:
        _keep(project, store, str(results.latest_cutoff), predictions, results.actions)
    # The files are written even if the database is down, and the report stays stale until delivery succeeds.
    states.write_files("report", None, files)
    if is_newest:
        _deliver(project, store, predictions, results.actions)
    metadata = {"rows": len(predictions), "latest_cutoff": results.latest_cutoff, "missing": list(results.missing)}
    manifest = Outcome(metadata, [results.drift]).manifest("report", None, inputs)
    # The report rests on what was issued too, so a change to one of those files makes it stale, and is then named.
    record |= {each.path: digest(each.read(store)) for each in _issues(store) if each.path not in record}
    return states.record(manifest, record | {path: digest(content) for path, content in files.items()})


def issue(
    project: Dataset, store: Store, graph: BuildGraph, predictions: pd.DataFrame, actions: pd.DataFrame | None
) -> None:
    month = f"{predictions['as_of'].min():%Y-%m}-01"
    cutoff = max(key for key in graph.cutoffs if key <= month)
    if why := _why_too_old(store, cutoff):
        raise InputError(f"{why} `predict` scores any time without issuing it.")
    _keep(project, store, cutoff, predictions, actions)
    _deliver(project, store, predictions, actions)


def _issues(store: Store) -> list[issued.Issue]:
    return [*issued.issues(store), *issued.issues(store, issued.ACTIONS)]


def _why_too_old(store: Store, cutoff: str) -> str | None:
    newest = max((issue.cutoff for issue in issued.issues(store)), default=cutoff)
    return f"{cutoff} is not issued or delivered, since issued/ already has {newest}." if newest > cutoff else None


def _keep(project: Dataset, store: Store, cutoff: str, predictions: pd.DataFrame, actions: pd.DataFrame | None) -> None:
    question, until = issued.question_of(project.spec.as_given()), _end_of_data(project.history)
    issued.keep(store, cutoff, predictions, question, until)
    if project.spec.act and actions is not None:
        issued.keep(
            store, cutoff, actions.assign(control_share=project.spec.act.control), question, until, issued.ACTIONS
        )


def _end_of_data(history: History) -> pd.Timestamp:
    """How far the data really goes. A `complete_until` that is set earlier does not make an outcome unknown."""
    ends = [history.complete_until]
    if history.spec.complete_until is not None:
        with suppress(InputError):  # A table with no date before today shows no outcome.
            ends.append(
                History(history.spec.model_copy(update={"complete_until": None}), history.tables).complete_until
            )
    return max(ends)


def _deliver(project: Dataset, store: Store, predictions: pd.DataFrame, actions: pd.DataFrame | None) -> None:
    if delivery := project.spec.deliver:
        from hitherto.deliver.sql import deliver

        kind, question = project.kind, issued.question_of(project.spec.as_given())
        earlier = {kind.calendar.cutoff(key): asked for key, asked in issued.migrated_questions(store).items()}
        deliver(project.spec, project.tenant, kind.for_people(predictions), kind.label_id_columns, question, earlier)
        if actions is not None and len(actions):
            name = delivery.actions_table or f"{delivery.table}_actions"
            deliver(project.spec, project.tenant, actions, kind.id_columns, question, table_name=name)
