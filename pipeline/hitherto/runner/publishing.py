"""The report stage: the files that people and programs read, and the predictions that go out."""

import pandas as pd

from hitherto.dataset import Dataset
from hitherto.report import write_html
from hitherto.results import issued
from hitherto.runner.builder import Builder, Outcome
from hitherto.runner.gather import gather
from hitherto.runner.graph import BuildGraph
from hitherto.store import Manifest, Store
from hitherto.store.formats import to_csv, to_json


def publish(project: Dataset, builder: Builder, inputs: dict[str, str]) -> Manifest:
    states, store = builder.states, builder.states.store
    states.prune()
    results = gather(builder, project.tenant)
    files = {
        "predictions.csv": to_csv(results.latest),
        "metrics.csv": to_csv(results.metrics),
        "summary.json": to_json(results.summary()),
        "report.html": write_html(results).encode(),
    }
    for name, cleaned in project.cleaned.items():
        if len(cleaned.quarantine):
            files[f"quarantine/{name.replace('/', '_')}.csv"] = to_csv(cleaned.quarantine)
    for path in store.sizes("quarantine").keys() - files.keys():
        store.remove(path)

    # A backfill of old months issues nothing: a later cutoff still has to be built, or to pass its checks.
    later = [states.state("predictions", key) for key in results.missing if key > (results.latest_cutoff or "")]
    is_newest = bool(results.latest_cutoff) and all(manifest and manifest.usable for manifest in later)
    predictions = results.latest_in_row_order
    metadata = {"rows": len(predictions), "latest_cutoff": results.latest_cutoff, "missing": list(results.missing)}
    if is_newest:
        _keep(project, store, states.graph, predictions)
    manifest = Outcome(metadata, [results.drift]).manifest("report", None, inputs)
    # The files are written even if the database is down, and the report stays stale until delivery succeeds.
    states.write_files("report", None, files)
    if is_newest:
        _deliver(project, predictions)
    return states.record(manifest, files)


def issue(project: Dataset, store: Store, graph: BuildGraph, predictions: pd.DataFrame) -> None:
    _keep(project, store, graph, predictions)
    _deliver(project, predictions)


def _keep(project: Dataset, store: Store, graph: BuildGraph, predictions: pd.DataFrame) -> None:
    month = f"{predictions['as_of'].min():%Y-%m}-01"
    cutoff = max(key for key in graph.cutoffs if key <= month)
    issued.keep(store, cutoff, predictions, project.history.complete_until)


def _deliver(project: Dataset, predictions: pd.DataFrame) -> None:
    if project.spec.deliver:
        from hitherto.deliver.sql import deliver

        deliver(project.spec, project.tenant, project.kind.for_people(predictions), project.kind.label_id_columns)
