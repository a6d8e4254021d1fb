"""How rows with one label each are shown. A kind that differs names a subclass in its catalog entry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from rich.console import RenderableType

from hitherto.kinds.base import Kind
from hitherto.metrics.tables import calibration_table
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, Formats
from hitherto.report.entities import Entities, EntityBlock, EntityRows, EntityTable
from hitherto.report.sections.rows import cell, surest
from hitherto.report.terminal import text
from hitherto.report.views import calibration
from hitherto.results import Results

MAX_POINTS = 120
"""Of one entity's earlier predictions."""


@dataclass
class View:
    kind: Kind
    outcome_columns: ClassVar = ["label"]
    """What `outcome` reads."""

    def outputs(self) -> Formats:
        """The columns of a prediction that people read."""
        if self.kind.target == "binary":
            return {"prediction": ("Chance", words.percent)}
        return {"prediction": ("Prediction", str if self.kind.target == "multiclass" else words.number)}

    def listed(self, latest: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
        """A line for each rank of the latest predictions, and its figures."""
        if self.kind.target == "multiclass":
            return latest.assign(chance=surest(latest)), self.outputs() | {"chance": ("Chance", words.percent)}
        return latest, self.outputs()

    def order(self) -> str:
        """How the latest predictions are ranked."""
        first = {"binary": "likeliest", "multiclass": "surest"}.get(self.kind.target, "highest")
        return f"The {first} come first."

    def baseline(self) -> str:
        """Completes "The baseline ..."."""
        return "ignores the features, and gives everyone the same prediction: what is usual."

    def entity_view(self, results: Results, entities: Entities) -> list[EntityBlock]:
        """What is shown when a listed entity is picked."""
        record = entities.last(self.record(results, entities), "as_of", MAX_POINTS)
        if self.kind.target == "multiclass":
            return [self.record_table(record)]
        return [self.score_over_time(results, record), self.record_table(record)]

    def record(self, results: Results, entities: Entities) -> pd.DataFrame:
        """Every prediction of `best` for these entities, with its label where that is known."""
        made, scored = (
            entities.numbered(rows[rows["model"] == "best"]) for rows in (results.predictions, results.scored)
        )
        if scored.empty:
            return made.assign(**dict.fromkeys(self.outcome_columns, float("nan")))
        made_ids, scored_ids = (pd.MultiIndex.from_frame(rows[results.label_id_columns]) for rows in (made, scored))
        return pd.concat([scored, made[~made_ids.isin(scored_ids)]], ignore_index=True)

    def score_over_time(self, results: Results, record: EntityRows) -> Chart:
        score, is_chance = self.kind.score_column, self.kind.plain_target == "binary"
        traces = [record.line("predicted", "as_of", score, dots=True)]
        if not is_chance:
            traces.append(record.line("actual", "as_of", "label", charts.WARM, dots=True, width=1.2))
        elif not self.kind.is_censored:
            came_true = record.where(record.frame["label"] == 1)
            ring = {"symbol": "circle-open", "size": 13, "line": {"width": 2}}
            traces.append(
                came_true.line("it happened", "as_of", score, charts.WARM) | {"mode": "markers", "marker": ring}
            )
        if not self.kind.spec.row_table:
            best = results.predictions.loc[results.predictions["model"] == "best", ["as_of", score]]
            middle = best.groupby("as_of")[score].median().loc[record.frame["as_of"].min() :]
            traces.append(charts.line("everyone's median", middle.index, middle, charts.GREY, dash="dot", width=1.5))
        y = charts.axis(tickformat=".1~%", rangemode="tozero") if is_chance else charts.axis()
        figure = charts.figure(traces, charts.time_axis(), y, showlegend=True)
        return Chart(f"{self.outputs()[score][0]} over time", "Each from what was known on its day.", figure)

    def record_table(self, record: EntityRows) -> EntityTable:
        rows, figures = self.listed(record.frame)
        outcomes = rows.filter(self.outcome_columns).to_dict("records")
        rows = rows.assign(
            outcome=["not known yet" if pd.isna(row["label"]) else self.outcome(row) for row in outcomes]
        )
        formats: Formats = {"as_of": ("As of", words.moment)} | figures | {"outcome": ("What happened", str)}
        return EntityRows(rows, record.entities).table("Predictions so far", "", formats)

    def own_score(self, own: pd.DataFrame, ranked: int) -> RenderableType:
        """One entity's predictions at one instant, for the terminal."""
        row = own.iloc[0]
        figures = [f"{label}: {spell(row[column])}." for column, (label, spell) in self.outputs().items()]
        return text(" ".join(figures) + ("" if self.kind.spec.row_table else f" Rank {row['rank']:,} of {ranked:,}."))

    def own_timeline(self, own: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
        """A line for each instant of one entity's predictions, and its figures."""
        return own, self.outputs()

    def outcome(self, row: Mapping[str, Any]) -> str:
        """One known label."""
        return ("yes" if row["label"] else "no") if self.kind.target == "binary" else cell(row["label"])

    def label_summary(self, known: pd.DataFrame) -> str:
        """Some known labels in one figure."""
        if self.kind.target == "multiclass":
            shares = known["label"].value_counts(normalize=True)
            return f"{shares.index[0]} {words.percent(shares.iloc[0])}"
        return (words.percent if self.kind.target == "binary" else words.number)(known["label"].mean())

    def label_heading(self) -> str:
        return {"binary": "label rate", "multiclass": "commonest label"}.get(self.kind.target, "mean label")

    def group_shares(self) -> dict[str, Callable[[pd.DataFrame], float]]:
        """More figures for the fairness table, by their headings. Each is a share, from one group's scored rows."""
        return {}

    def latest(self, results: Results, latest: pd.DataFrame, table: Block) -> list[Block]:
        """The section of the latest predictions, around their table."""
        return [table]

    def backtest(self, results: Results) -> list[Block]:
        return []

    def drivers(self, results: Results) -> list[Block]:
        return []

    def calibration(self, results: Results, rows: pd.DataFrame) -> list[Block]:
        """`rows` are scored predictions of `best`."""
        if self.kind.target == "multiclass":
            right = rows.assign(prediction=surest(rows), label=rows["prediction"] == rows["label"])
            return [*calibration.of_means(results, right, chances=True), calibration.confusion(rows)]
        if self.kind.target == "binary":
            return calibration.of_cases(results, rows, calibration_table(rows))
        return [*calibration.of_means(results, rows, chances=False), calibration.misses(rows)]


def view_of(kind: Kind) -> View:
    return kind.entry.view(kind)
