"""A project's results as plain data, for programs and for the report."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hitherto.checks.drift import metric_verdict
from hitherto.frames import stack
from hitherto.kinds.base import Fitted, Kind
from hitherto.metrics import comparison
from hitherto.metrics.metrics import DEFAULT_METRIC, METRICS
from hitherto.results import issued
from hitherto.results.ranking import in_rank_order, of_model, ranked
from hitherto.runner import versions
from hitherto.runner.steps import Steps, beside_labels
from hitherto.sources import redact
from hitherto.sources.secrets import VARIABLE
from hitherto.spec import Spec
from hitherto.store import Manifest
from hitherto.store.formats import from_parquet, plain
from hitherto.verdict import Verdict

_METRIC_TYPES = {"cutoff": "str", "model": "str", "metric": "str", "value": "float64", "rows": "int64"}


@dataclass(repr=False, eq=False)
class Results:
    """Only partitions that are current are in here. A `cutoff` column holds keys such as "2024-01-01"."""

    name: str
    tenant: str | None
    kind: str
    target: str
    metric: str
    """The main metric."""
    spec: dict[str, Any]
    versions: dict[str, str]
    id_columns: list[str]
    label_id_columns: list[str]
    cutoffs: list[str]
    score_from: str
    complete_until: pd.Timestamp
    strays: list[str]
    notes: list[str]
    quarantined: dict[str, int]
    manifests: list[Manifest]
    missing: dict[str, str]
    """Why each cutoff from `score_from` on has no predictions, where it has none."""
    details: dict[str, dict[str, Any]]
    """What was chosen at each cutoff that was fitted, and why."""
    descriptions: dict[str, str]
    metrics: pd.DataFrame
    comparison: list[comparison.Comparison]
    drift: Verdict
    packed_labels: dict[str, bytes]
    """Each cutoff's Parquet file. They are the largest part of the results, and seldom asked for."""
    predictions: pd.DataFrame
    scored: pd.DataFrame
    """The predictions whose labels are known, beside those labels."""
    sensitive: list[str]
    groups: pd.DataFrame
    """The scored rows of `best`, with their value of each sensitive column. Empty where there is none."""
    live: pd.DataFrame
    """Each metric of the predictions that were issued before their outcomes were known, and of the backtest's."""
    project_kind: Kind
    latest_cutoff: str | None = None
    """The newest cutoff that has predictions."""
    latest_model: Fitted | None = None
    latest_features: pd.DataFrame = field(default_factory=pd.DataFrame)
    latest_in_row_order: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __repr__(self) -> str:
        return f"<Results of {self.name}: {self.metrics['cutoff'].nunique()} of {len(self.cutoffs)} cutoffs scored>"

    @cached_property
    def labels(self) -> pd.DataFrame:
        frames = {key: from_parquet(content) for key, content in self.packed_labels.items()}
        return _stacked(frames, [*self.label_id_columns, "label", "label_known_at"])

    @property
    def latest(self) -> pd.DataFrame:
        """The latest cutoff's predictions from `best`, ranked, with reasons."""
        if self.latest_cutoff is None:
            return pd.DataFrame(columns=["rank", *self.label_id_columns, "prediction", "reasons"])
        return in_rank_order(self.latest_in_row_order, self.project_kind)

    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds: everything but the rows of labels and predictions."""
        copied = ("name", "tenant", "kind", "target", "metric", "complete_until", "strays", "notes", "quarantined")
        calendar = ("cutoffs", "score_from", "latest_cutoff", "missing")
        findings = ("comparison", "metrics", "live", "drift", "details", "descriptions", "spec", "versions")
        checks = [
            {"stage": manifest.stage, "cutoff": manifest.key, **plain(verdict)}
            for manifest in self.manifests
            for verdict in manifest.verdicts
        ]
        return plain(
            {name: getattr(self, name) for name in (*copied, *calendar)}
            | {"scores": comparison.summarise(self.metrics)}
            | {"checks": {"run": len(checks), "failed": [check for check in checks if not check["passed"]]}}
            | {name: getattr(self, name) for name in findings}
        )

    def report(self, path: str | Path) -> Path:
        """Writes the report, one HTML file that works offline."""
        from hitherto.report import write_html

        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(write_html(self), encoding="utf-8")
        return path


def gather(steps: Steps, tenant: str | None) -> Results:
    kind, ledger, survey, spec = steps.kind, steps.ledger, steps.survey, steps.kind.spec
    manifests = ledger.states()

    def done(stage: str) -> dict[str, Manifest]:
        return {str(each.key): each for each in manifests if each.stage == stage and each.status == "done"}

    labels = {key: ledger.read_packed("labels", key) for key in done("labels")}
    predictions = {key: ledger.read("predictions", key) for key in done("predictions")}
    scored = {
        key: beside_labels(kind, rows, from_parquet(labels[key])) for key, rows in predictions.items() if key in labels
    }
    ids = kind.label_id_columns
    metrics = _metrics(done("scores"))
    metric = _main_metric(kind, metrics)
    of_best = metrics[(metrics["model"] == "best") & (metrics["metric"] == metric)].set_index("cutoff")["value"]
    # While a cutoff's labels are still closing, its score is not yet comparable with the others.
    closed = [key for key in of_best.index if key in scored and len(scored[key]) >= len(predictions[key]) / 2]
    live = _live(steps, predictions, scored)
    all_scored = _stacked(scored, [*ids, "model", "prediction", "label", "label_known_at"])
    del scored
    sensitive, groups = _groups(kind, all_scored)
    tested, _ = comparison.split_holdout(metrics, spec)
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
        cutoffs=survey.cutoffs,
        score_from=survey.score_from,
        complete_until=kind.history.complete_until,
        strays=survey.strays,
        notes=survey.notes,
        quarantined=survey.quarantined,
        manifests=manifests,
        missing={
            key: state.reason
            if (state := ledger.state("predictions", key))
            else str(ledger.why_stale("predictions", key))
            for key in survey.fitted_at
            if key not in predictions
        },
        details={key: made.metadata["details"] for key, made in done("models").items() if survey.fitted_at[key] == key},
        descriptions=kind.descriptions,
        metrics=metrics,
        comparison=comparison.compare(tested, metric, comparison.overlapping_cutoffs(spec)) if len(tested) else [],
        drift=metric_verdict(metric, of_best[closed], METRICS[metric].higher_is_better),
        packed_labels=labels,
        predictions=_stacked(predictions, [*ids, "model", "prediction"]),
        scored=all_scored,
        sensitive=sensitive,
        groups=groups,
        live=live,
        project_kind=kind,
    )
    if predictions:
        key = results.latest_cutoff = max(predictions)
        results.latest_model, results.latest_features = steps.model(key).fitted, ledger.read("features", key)
        results.latest_in_row_order = ranked(kind, results.latest_model, results.latest_features, predictions[key])
    return results


def _shown(spec: Spec) -> dict[str, Any]:
    """The settings that were given, with no password. A webhook's whole URL is its secret."""

    def redacted(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: redacted(item) for key, item in value.items()}
        return redact(value) if isinstance(value, str) and "://" in value else value

    shown = redacted(plain(spec.model_dump(by_alias=True, exclude_defaults=True)))
    return shown | {"webhook": "***"} if spec.webhook and not VARIABLE.fullmatch(spec.webhook) else shown


def _stacked(frames: dict[str, pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not frames:
        return pd.DataFrame(columns=["cutoff", *columns])
    stacked = stack([frame.assign(cutoff=key) for key, frame in frames.items()])
    return stacked[["cutoff", *stacked.columns.drop("cutoff")]]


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
    default = "mase" if kind.spec.predict.kind == "forecast" else DEFAULT_METRIC.get(kind.target, "integrated_brier")
    metric = kind.spec.predict.metric or default
    measured = list(metrics.dropna(subset="value")["metric"])
    return metric if metric in measured or not measured else measured[0]


def _groups(kind: Kind, scored: pd.DataFrame) -> tuple[list[str], pd.DataFrame]:
    declared = any(column.sensitive for table in kind.spec.tables.values() for column in table.columns.values())
    if not declared or scored.empty:
        return [], scored.iloc[:0]
    best = scored[scored["model"] == "best"].reset_index(drop=True)
    groups = kind.sensitive_groups(best[kind.id_columns])
    return list(groups), best.assign(**{name: groups[name].array for name in groups})


def _live(steps: Steps, predictions: dict[str, pd.DataFrame], scored: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Both figures are measured on the same rows: those first issued while their outcome was still open."""
    kind, rows = steps.kind, []
    ids = kind.label_id_columns
    for key in sorted(issued.cutoffs(steps.ledger.store) & set(scored)):
        backtest = of_model(scored[key], "best")
        outputs = [name for name in predictions[key] if name not in (*ids, "model")]
        first = issued.first_issued(steps.ledger.store, key, ids, outputs)
        if first is None:
            continue
        both = backtest.merge(first[[*ids, *outputs, "complete_until"]], on=ids, suffixes=("", " issued"))
        both = both[both["label_known_at"] > both["complete_until"]].reset_index(drop=True)
        if len(both):
            live = kind.metrics(both.assign(**{name: both[f"{name} issued"] for name in outputs})[list(backtest)])
            rebuilt = kind.metrics(both[list(backtest)])
            rows += [(key, metric, value, rebuilt.get(metric), len(both)) for metric, value in live.items()]
    return pd.DataFrame(rows, columns=["cutoff", "metric", "live", "backtest", "rows"])
