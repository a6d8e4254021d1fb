"""A time-to-event problem's own plots."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import kaplan_meier
from hitherto.kinds.time_to_event.kind import TimeToEvent
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, Formats
from hitherto.report.entities import Entities, EntityBlock, EntityRows, for_one
from hitherto.report.sections.rows import entity_names
from hitherto.report.views.base import MAX_POINTS, View
from hitherto.report.views.calibration import of_cases
from hitherto.results import Results
from hitherto.spec.duration import LONGEST_DAYS

CURVE_POINTS = 41
TALLEST_IN_HORIZONS = 8
PLACES_IN_RANKING = (0, 0.05, 0.15, 0.5, 1)


class SurvivalView(View):
    kind: TimeToEvent
    outcome_columns: ClassVar = ["label", "observed", "exit"]

    def outputs(self) -> Formats:
        return {
            "probability": (f"Chance within {self.kind.horizon.phrase}", words.percent),
            "prediction": ("Median days", _days),
            "lower": ("80% from", _days),
            "upper": ("80% to", _days),
        }

    def outcome(self, row: Mapping[str, Any]) -> str:
        if isinstance(row.get("exit"), str):
            return f"{row['exit']} after {row['label']:,.0f} days"
        return f"{'after' if row['observed'] else 'none in'} {row['label']:,.0f} days"

    def label_summary(self, known: pd.DataFrame) -> str:
        return words.percent(known["observed"].mean())

    def label_heading(self) -> str:
        return "event seen"

    def group_shares(self) -> dict[str, Callable[[pd.DataFrame], float]]:
        """A group that often leaves in another way has the event less often, even where it is as prone to it."""

        def if_staying(members: pd.DataFrame) -> float:
            stays = self.kind.waits_while_there(members)
            return float(1 - kaplan_meier(replace(stays, days=stays.days / self.kind.horizon_days(members)), 1.0))

        return {"Would happen if none left": if_staying} if self.kind.has_competing_exits else {}

    def listed(self, latest: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
        others = latest.filter(regex=f"^{PROBABILITY_PREFIX}").dropna(axis="columns")
        ways: Formats = {
            name: (f'Chance of "{name.removeprefix(PROBABILITY_PREFIX)}"', words.percent) for name in others
        }
        return latest, self.outputs() | ways

    def order(self) -> str:
        return (
            f"The likeliest within {self.kind.horizon.phrase} come first, and of those above 99.9%, the soonest. "
            'The wait has an 80% chance of lying between "from" and "to"; a dash means that it may never end.'
        )

    def baseline(self) -> str:
        return "ignores the features, and gives everyone the same curve: how long the wait usually is."

    def entity_view(self, results: Results, entities: Entities) -> list[EntityBlock]:
        record = entities.last(self.record(results, entities), "as_of", MAX_POINTS)
        curves = self._curves(entities, entities.last(record.frame, "as_of", 1).frame)
        curve = charts.figure([curves.line("chance", "days", "chance")], *self._curve_axes())
        caption = "The chance that it has happened within each number of days, by its latest prediction."
        return [Chart("Its curve", caption, curve, half=True), self._unfolding(record), self.record_table(record)]

    def latest(self, results: Results, latest: pd.DataFrame, table: Block) -> list[Block]:
        places = list(dict.fromkeys(round(share * (len(latest) - 1)) for share in PLACES_IN_RANKING))
        shown = latest.iloc[places].drop_duplicates(self.kind.spec.entity)
        entities = Entities(shown[self.kind.spec.entity], CURVE_POINTS)
        stored = entities.numbered(results.latest_in_row_order).merge(shown[["rank", "as_of"]])
        curves, traces = self._curves(entities, stored), []
        for number, (name, rank) in enumerate(zip(entity_names(entities.ids), shown["rank"], strict=True)):
            colour = (charts.ACCENT, *charts.SERIES)[number]
            traces.append(for_one(curves.line(f"{name} (rank {rank:,})", "days", "chance", colour), number))
        caption = "From the top of the ranking to the bottom. The sooner a curve rises, the sooner its event is due."
        figure = charts.figure(traces, *self._curve_axes(), 340, showlegend=True)
        return [table, Chart("The chance of the event as days pass", caption, figure)]

    def calibration(self, results: Results, rows: pd.DataFrame) -> list[Block]:
        return [*self._within_horizon(results, rows), *self._observed_curves(rows)]

    def _curves(self, entities: Entities, rows: pd.DataFrame) -> EntityRows:
        """From one numbered prediction for each entity."""
        days = np.linspace(0, 2 * self.kind.horizon.days, min(CURVE_POINTS, entities.depth))
        curves = SurvivalCurves.from_predictions(rows)
        points = [rows[["entity_number"]].assign(days=day, chance=curves.probability(day).round(4)) for day in days]
        return entities.first(pd.concat(points), "days", CURVE_POINTS)

    def _curve_axes(self) -> tuple[charts.Trace, charts.Trace]:
        y = charts.axis("chance that it has happened", tickformat=".0%", hoverformat=".1%", range=[0, 1.02])
        return charts.axis("days ahead", hoverformat=".3~g"), y

    def _unfolding(self, record: EntityRows) -> Chart:
        rows = record.frame
        waits = EntityRows(rows.round({"lower": 1, "upper": 1, "prediction": 1}), record.entities)
        ended = record.where(rows["observed"] == 1)
        traces = [
            waits.band("80% range", "as_of", "lower", "upper"),
            waits.line("predicted median", "as_of", "prediction", dots=True),
            ended.line("as it turned out", "as_of", "label", charts.WARM, dots=True, dash="dot"),
        ]
        # A curve's far tail can run to centuries, which would flatten everything else.
        tallest = {"clipmax": TALLEST_IN_HORIZONS * self.kind.horizon.days}
        y = charts.axis("days until the event", rangemode="tozero", autorangeoptions=tallest)
        caption = "Its predicted wait at each point, from what was known then."
        return Chart("As its history unfolded", caption, charts.figure(traces, charts.time_axis(), y), half=True)

    def _within_horizon(self, results: Results, rows: pd.DataFrame) -> list[Block]:
        """None until rows have been watched for the whole horizon."""
        rows = self.kind.plain(rows)
        tenth = (rows["prediction"].rank(method="min") - 1) * 10 // len(rows)
        weighted = {"predicted": rows["prediction"] * rows["weight"], "observed": rows["label"] * rows["weight"]}
        sums = pd.DataFrame(weighted).groupby(tenth).sum()
        tenths = sums.div(rows["weight"].groupby(tenth).sum(), axis="index").dropna()
        return of_cases(results, rows[rows["weight"] > 0], tenths) if len(tenths) else []

    def _observed_curves(self, rows: pd.DataFrame) -> list[Block]:
        kind = self.kind
        if not (watched := min(self.kind.horizon.days, rows["label"].max())):
            return []
        days, risk = np.linspace(0, watched, 16), rows["probability"].rank(pct=True)
        groups = {"riskiest 10%": risk > 0.9, "next 20%": (risk > 0.7) & (risk <= 0.9), "the rest": risk <= 0.7}
        traces = []
        for (name, members), colour in zip(groups.items(), (charts.WARM, charts.ACCENT, charts.GREY), strict=True):
            if members.any():
                predicted = SurvivalCurves.from_predictions(rows[members])
                traces += [
                    charts.line("", days, [predicted.survival(day).mean() for day in days], colour, dash="dot"),
                    charts.line(name, days, kaplan_meier(kind.waits(rows[members]), days), colour),
                ]
        axes = charts.axis("days ahead"), charts.axis("share with no event yet", tickformat=".0%")
        caption = "What happened (solid) beside what was predicted (dotted)."
        return [Chart(f"Survival over {kind.horizon.phrase}", caption, charts.figure(traces, *axes), half=True)]


def _days(quantile: float) -> str:
    """A quantile that the event's chance never reaches has no day."""
    if quantile > LONGEST_DAYS - 1:
        return words.ABSENT
    return f"{quantile:.1f}" if quantile < 10 else f"{quantile:,.0f}"
