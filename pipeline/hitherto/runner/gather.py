"""Collects a project's `Results` from the partitions that are current."""

from typing import Any

import pandas as pd

from hitherto.catalog.metrics import METRICS, main_metric
from hitherto.checks.drift import metric_verdict
from hitherto.kinds.base import Kind
from hitherto.report import write_html
from hitherto.report.notebook import results_html
from hitherto.results.backtest import Results, by_cutoff
from hitherto.results.effect import listed_outcomes
from hitherto.results.live import live_metrics
from hitherto.results.ranking import beside_labels, ranked
from hitherto.runner import versions
from hitherto.runner.builder import Builder
from hitherto.runner.decisions import gather_decisions
from hitherto.runner.on_trust import on_trust
from hitherto.sources import redact
from hitherto.sources.secrets import VARIABLE
from hitherto.spec import Spec
from hitherto.store import Manifest
from hitherto.store.formats import from_parquet, plain

_METRIC_TYPES = {"cutoff": "str", "model": "str", "metric": "str", "value": "float64", "rows": "int64"}


def gather(builder: Builder, tenant: str | None) -> Results:
    kind, states, graph, spec = builder.kind, builder.states, builder.graph, builder.kind.spec
    manifests = states.manifests()

    def done(stage: str) -> dict[str, Manifest]:
        return {str(each.key): each for each in manifests if each.stage == stage and each.status == "done"}

    labels = {key: states.read_packed("labels", key) for key in done("labels")}
    predictions = {key: states.read("predictions", key) for key in done("predictions")}
    scored = {
        key: beside_labels(kind, rows, from_parquet(labels[key])) for key, rows in predictions.items() if key in labels
    }
    ids = kind.label_id_columns
    metrics = _metrics(done("scores"))
    metric = _main_metric(kind, metrics)
    of_best = metrics[(metrics["model"] == "best") & (metrics["metric"] == metric)].set_index("cutoff")["value"]
    # While a cutoff's labels are still closing, its score is not yet comparable with the others.
    closed = [key for key in of_best.index if key in scored and len(scored[key]) >= len(predictions[key]) / 2]
    outcomes = listed_outcomes(states.store, kind)
    live = live_metrics(states.store, kind, predictions, scored, outcomes[outcomes["control"]])
    all_scored = by_cutoff(scored, [*ids, "model", "prediction", "label", "label_known_at"])
    del scored
    sensitive, groups = _groups(kind, all_scored)
    results = Results(
        name=spec.name,
        tenant=tenant,
        kind=spec.predict.kind,
        target=kind.target,
        metric=metric,
        spec=_shown(spec),
        versions=versions.library_versions(),
        id_columns=kind.id_columns,
        label_id_columns=ids,
        cutoffs=graph.cutoffs,
        score_from=graph.score_from,
        complete_until=kind.history.complete_until,
        strays=graph.strays,
        notes=graph.notes,
        quarantined=graph.quarantined,
        manifests=manifests,
        missing={
            key: state.reason
            if (state := states.state("predictions", key))
            else str(states.why_stale("predictions", key))
            for key in graph.fitted_at
            if key not in predictions
        },
        details={key: made.metadata["details"] for key, made in done("models").items() if graph.fitted_at[key] == key},
        descriptions=kind.descriptions,
        metrics=metrics,
        drift=metric_verdict(metric, of_best[closed], METRICS[metric].higher_is_better),
        packed_labels=labels,
        predictions=by_cutoff(predictions, [*ids, "model", "prediction"]),
        scored=all_scored,
        sensitive=sensitive,
        groups=groups,
        live=live,
        on_trust=on_trust(builder, of_best[closed], metric),
        project_kind=kind,
        render=write_html,
        render_summary=results_html,
    )
    if predictions:
        key = results.latest_cutoff = max(predictions)
        results.latest_model, results.latest_features = builder.model(key).fitted, states.read("features", key)
        results.latest_in_row_order = ranked(kind, results.latest_model, results.latest_features, predictions[key])
        results.notes = [*results.notes, *kind.notes(results.latest_model, results.latest_features)]
    results.decisions = gather_decisions(states, results, predictions, outcomes)
    return results


def _shown(spec: Spec) -> dict[str, Any]:
    """The settings that were given, with no password. A webhook's whole URL is its secret."""

    def redacted(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: redacted(item) for key, item in value.items()}
        return redact(value) if isinstance(value, str) and ("://" in value or "@" in value) else value

    shown = redacted(plain(spec.as_given()))
    return shown | {"webhook": "***"} if spec.webhook and not VARIABLE.fullmatch(spec.webhook) else shown


def _metrics(scores: dict[str, Manifest]) -> pd.DataFrame:
    rows = [
        (key, model, metric, value, manifest.metadata["rows"])
        for key, manifest in scores.items()
        for model, values in manifest.metadata["metrics"].items()
        for metric, value in values.items()
    ]
    return pd.DataFrame(rows, columns=list(_METRIC_TYPES)).astype(_METRIC_TYPES)


def _main_metric(kind: Kind, metrics: pd.DataFrame) -> str:
    """What `best` was chosen by, or else the first that could be measured."""
    metric = main_metric(kind.spec, kind.target)
    measured = list(metrics.dropna(subset="value")["metric"])
    return metric if metric in measured or not measured else measured[0]


def _groups(kind: Kind, scored: pd.DataFrame) -> tuple[list[str], pd.DataFrame]:
    declared = any(column.sensitive for table in kind.spec.tables.values() for column in table.columns.values())
    if not declared or scored.empty:
        return [], scored.iloc[:0]
    best = scored[scored["model"] == "best"].reset_index(drop=True)
    groups = kind.sensitive_groups(best[kind.id_columns])
    return list(groups), best.assign(**{name: groups[name].array for name in groups})
