"""A project's results as plain data, for programs and for the report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hitherto.frames import stack
from hitherto.kinds.base import Fitted, Kind
from hitherto.metrics.comparison import Comparison, Period, split_holdout, summarise
from hitherto.results.decisions import Decisions
from hitherto.results.ranking import in_rank_order
from hitherto.results.totals import all_totals
from hitherto.store import Manifest
from hitherto.store.formats import from_parquet, plain
from hitherto.verdict import Verdict


@dataclass(repr=False, eq=False)
class Results:
    """What a backtest found, as `Project.backtest` gives it.

    Only partitions that are current are in here. A `cutoff` column holds keys such as "2024-01-01".

    Attributes
    ----------
    metric : str
        The main metric.
    metrics : DataFrame
        Each model's scores: `cutoff`, `model`, `metric`, `value` and `rows`.
    predictions, labels : DataFrame
        Every cutoff's stored rows, with `cutoff`.
    scored : DataFrame
        The predictions whose labels are known, beside those labels.
    latest_cutoff : str or None
        The newest cutoff that has predictions. `latest` ranks them.
    missing : dict
        Why each cutoff from `score_from` on has no predictions, where it has none.
    details : dict
        What was chosen at each cutoff that was fitted, and why.
    groups : DataFrame
        The scored rows of `best`, with their value of each column in `sensitive`. Empty where there is none.
    live : DataFrame
        Each metric of the predictions that were issued before their outcomes were known, and of the backtest's.
    on_trust : dict
        The `sources` and `features` that rest on your word, and one `cutoff`'s `score` and `score_without` them.
    decisions : Decisions or None
        What `act` makes of the predictions. None without it.
    manifests : list of Manifest
        Each partition's status, and the verdicts of its checks.
    complete_until : Timestamp
        How far the data goes. `strays` and `notes` have what the run remarked on.
    quarantined : dict
        How many rows of each table were set aside.

    Examples
    --------
    >>> results = hitherto.load("shop.yaml").backtest()
    >>> results.latest_cutoff
    '2024-06-01'
    >>> results.report("report.html").name
    'report.html'
    """

    name: str
    tenant: str | None
    kind: str
    target: str
    metric: str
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
    details: dict[str, dict[str, Any]]
    descriptions: dict[str, str]
    metrics: pd.DataFrame
    drift: Verdict
    packed_labels: dict[str, bytes]
    """Each cutoff's Parquet file. They are the largest part of the results, and seldom asked for."""
    predictions: pd.DataFrame
    scored: pd.DataFrame
    sensitive: list[str]
    groups: pd.DataFrame
    live: pd.DataFrame
    on_trust: dict[str, Any]
    project_kind: Kind
    render: Callable[["Results"], str]
    """Makes the report's HTML. It is handed in, since the report is built on this class."""
    render_summary: Callable[["Results"], str]
    """Makes what a notebook shows."""
    latest_cutoff: str | None = None
    latest_model: Fitted | None = None
    latest_features: pd.DataFrame = field(default_factory=pd.DataFrame)
    latest_in_row_order: pd.DataFrame = field(default_factory=pd.DataFrame)
    decisions: Decisions | None = None

    def __repr__(self) -> str:
        return f"<Results of {self.name}: {self.metrics['cutoff'].nunique()} of {len(self.cutoffs)} cutoffs scored>"

    def _repr_html_(self) -> str:
        return self.render_summary(self)

    @property
    def comparison(self) -> list[Comparison]:
        """Each model against the baseline, the strongest rule and its strongest rival, before any holdout."""
        return self._periods[0].comparison

    @property
    def verdict(self) -> Comparison | None:
        """`best` against the strongest rule, before any holdout. None where no rule was scored."""
        return self._periods[0].verdict

    @cached_property
    def _periods(self) -> list[Period]:
        spec = self.project_kind.spec
        return [Period.of(metrics, self.metric, spec) for metrics in split_holdout(self.metrics, spec)]

    @cached_property
    def labels(self) -> pd.DataFrame:
        frames = {key: from_parquet(content) for key, content in self.packed_labels.items()}
        return by_cutoff(frames, [*self.label_id_columns, "label", "label_known_at"])

    @cached_property
    def totals(self) -> pd.DataFrame | None:
        """The forecasts of the groups in `predict.totals` at every point, the newest first, beside their labels."""
        return all_totals(self.project_kind, self.predictions, self.packed_labels, self.details)

    @property
    def latest(self) -> pd.DataFrame:
        """The latest cutoff's predictions from `best`, ranked, with reasons."""
        if self.latest_cutoff is None:
            return pd.DataFrame(columns=["rank", *self.label_id_columns, "prediction", "reasons"])
        return in_rank_order(self.latest_in_row_order, self.project_kind)

    @property
    def actions(self) -> pd.DataFrame | None:
        """Whom to act on, as in `actions.csv`. None without `act`, or before there is any prediction."""
        return self.decisions.actions if self.decisions else None

    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds: everything but the rows of labels and predictions."""
        copied = ("name", "tenant", "kind", "target", "metric", "complete_until", "strays", "notes", "quarantined")
        calendar = ("cutoffs", "score_from", "latest_cutoff", "missing")
        findings = ("verdict", "comparison", "metrics", "live", "drift", "details", "descriptions", "spec", "versions")
        checks = [
            {"stage": manifest.stage, "cutoff": manifest.key, **plain(verdict)}
            for manifest in self.manifests
            for verdict in manifest.verdicts
            if verdict.measured
        ]
        before, held_out = self._periods
        holdout = {"verdict": held_out.verdict, "scores": held_out.scores, "scores_before": before.scores}
        return plain(
            {name: getattr(self, name) for name in (*copied, *calendar, "on_trust")}
            | {
                "scores": summarise(self.metrics),
                "holdout": holdout if self.project_kind.spec.training.holdout else None,
                "actions": self.decisions and self.decisions.summary(),
            }
            | {"checks": {"run": len(checks), "failed": [check for check in checks if not check["passed"]]}}
            | {name: getattr(self, name) for name in findings}
        )

    def report(self, path: str | Path) -> Path:
        """Writes the report, one HTML file that works offline.

        Parameters
        ----------
        path : str or Path
            The file to write. Its folder is made if it is absent.

        Returns
        -------
        Path
            That file.
        """
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.render(self), encoding="utf-8")
        return path


def by_cutoff(frames: dict[str, pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not frames:
        return pd.DataFrame(columns=["cutoff", *columns])
    stacked = stack([frame.assign(cutoff=key) for key, frame in frames.items()])
    return stacked[["cutoff", *stacked.columns.drop("cutoff")]]
