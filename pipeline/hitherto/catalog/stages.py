"""The stages of a project, in the order in which they run. Each is a Dagster asset."""

from dataclasses import dataclass

from hitherto.spec import Spec


@dataclass(frozen=True)
class Stage:
    description: str
    """For Dagster's UI, which reads it as Markdown, so it holds no text of the user's."""
    upstream: tuple[str, ...] = ()
    per_table: bool = False
    """A project has one for each of its tables, named like "clean/orders"."""
    partitioned: bool = True
    distributed: bool = False
    """Whether its cutoffs are spread over the cores, or over a Dask cluster."""


STAGES = {
    "raw": Stage("The record of the source rows that arrived in the month before the cutoff.", per_table=True),
    "clean": Stage(
        "Those rows, typed and validated. Bad rows are set aside in quarantine, each with its line and reason.",
        upstream=("raw",),
        per_table=True,
    ),
    "labels": Stage("One row an entity and `as_of`: what happened next, and when that became known.", ("clean",)),
    "features": Stage(
        "One row an entity and `as_of`: each feature, from what was known before `as_of`.", ("clean",), distributed=True
    ),
    "models": Stage(
        "The cutoff's models, trained on the earlier rows whose labels had closed by then.",
        upstream=("labels", "features"),
        distributed=True,
    ),
    "predictions": Stage(
        "One row an entity, `as_of` and model: the prediction that a run on that day would have made.",
        upstream=("features", "models"),
        distributed=True,
    ),
    "scores": Stage(
        "One row a model and metric: how the cutoff's predictions fared, once their labels closed.",
        upstream=("labels", "predictions"),
    ),
    "report": Stage(
        "`report.html`, `summary.json`, `metrics.csv`, `predictions.csv` and any `actions.csv`, over all cutoffs.",
        upstream=("predictions", "scores"),
        partitioned=False,
    ),
}


def stage_entry(stage: str) -> Stage:
    return STAGES[stage.partition("/")[0]]


def stage_names(spec: Spec) -> list[str]:
    return [
        name for step in STAGES for name in _names(step, list(spec.source_tables if step == "raw" else spec.tables))
    ]


def upstream_stages(spec: Spec, stage: str) -> list[str]:
    """A table's stage follows that table's alone. Any other follows every table's."""
    step, _, table = stage.partition("/")
    if table and (rollup := spec.tables[table].rollup):
        return [f"{step}/{rollup.of}"]
    return [name for each in STAGES[step].upstream for name in _names(each, [table] if table else list(spec.tables))]


def _names(step: str, tables: list[str]) -> list[str]:
    return [f"{step}/{table}" for table in tables] if STAGES[step].per_table else [step]
