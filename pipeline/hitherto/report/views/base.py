"""How rows with one label each are shown. A kind that differs names a subclass in its catalog entry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from rich.console import RenderableType

from hitherto.kinds.base import Kind
from hitherto.metrics.tables import calibration_table
from hitherto.report import words
from hitherto.report.blocks import Block
from hitherto.report.sections.rows import cell, surest
from hitherto.report.terminal import text
from hitherto.report.views import calibration
from hitherto.results import Results

Formats = dict[str, tuple[str, Callable[[Any], str]]]
"""Columns, each with its heading and its format."""


@dataclass
class View:
    kind: Kind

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
            right = pd.DataFrame({"prediction": surest(rows), "label": rows["prediction"] == rows["label"]})
            return [calibration.predicted_and_observed(calibration_table(right), True), calibration.confusion(rows)]
        if self.kind.target == "binary":
            gains = calibration.gains(rows, self.kind.list_column)
            return [calibration.predicted_and_observed(calibration_table(rows), True), *gains]
        return [calibration.predicted_and_observed(calibration_table(rows), False), calibration.misses(rows)]


def view_of(kind: Kind) -> View:
    return kind.entry.view(kind)
