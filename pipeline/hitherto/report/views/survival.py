"""A time-to-event problem's own plots."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.metrics import PROBABILITY_PREFIX
from hitherto.kinds.time_to_event.curves import SurvivalCurves
from hitherto.kinds.time_to_event.durations import kaplan_meier
from hitherto.kinds.time_to_event.kind import TimeToEvent
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart
from hitherto.report.sections.rows import entity_name, of_entity
from hitherto.report.views.base import Formats, View
from hitherto.report.views.calibration import predicted_and_observed
from hitherto.results import Results
from hitherto.results.ranking import of_model
from hitherto.spec.duration import LONGEST_DAYS

MAX_POINTS = 400
PLACES_IN_RANKING = (0, 0.05, 0.15, 0.5, 1)


class SurvivalView(View):
    kind: TimeToEvent

    def outputs(self) -> Formats:
        return {
            "probability": (f"Chance within {self.kind.horizon.phrase}", words.percent),
            "prediction": ("Median days", _days),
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
        ways: Formats = {name: (f"Chance of {name.removeprefix(PROBABILITY_PREFIX)}", words.percent) for name in others}
        return latest, self.outputs() | ways

    def latest(self, results: Results, latest: pd.DataFrame, table: Block) -> list[Block]:
        return [table, *self._curves(results, latest), *self._unfolding(results)]

    def calibration(self, results: Results, rows: pd.DataFrame) -> list[Block]:
        return [*self._by_tenths(rows), *self._observed_curves(rows)]

    def _curves(self, results: Results, latest: pd.DataFrame) -> list[Block]:
        stored = of_model(results.predictions[results.predictions["cutoff"] == results.latest_cutoff], "best")
        days, traces = np.linspace(0, 2 * self.kind.horizon.days, 61), []
        places = dict.fromkeys(round(share * (len(latest) - 1)) for share in PLACES_IN_RANKING)
        for place, colour in zip(places, (charts.ACCENT, *charts.SERIES), strict=False):
            row = latest.iloc[place]
            own = of_entity(results, stored[stored["as_of"] == row["as_of"]], row)
            chances = SurvivalCurves.from_predictions(own.iloc[[0] * len(days)]).survival(days)
            traces.append(charts.line(f"{entity_name(results, row)} (rank {row['rank']:,})", days, chances, colour))
        axes = charts.axis("days ahead"), charts.axis("chance of no event yet", tickformat=".0%", range=[0, 1.02])
        caption = "From the top of the ranking to the bottom. The sooner a curve falls, the sooner its event is due."
        return [Chart("Survival curves", caption, charts.figure(traces, *axes, 340, showlegend=True), half=True)]

    def _unfolding(self, results: Results) -> list[Block]:
        """The entity with the most predictions, among those whose event was seen if there are any."""
        entity, best = results.project_kind.spec.entity, of_model(results.predictions, "best")
        scored = of_model(results.scored, "best")
        seen = scored[scored["observed"] == 1] if len(scored) else scored
        row = pd.Series((seen if len(seen) else best).value_counts(entity, sort=False).idxmax(), entity)
        own = of_entity(results, best, row).sort_values("as_of").tail(MAX_POINTS)
        own_curves = SurvivalCurves.from_predictions(own)
        traces = [
            charts.band("80% range", own["as_of"], own_curves.quantile(0.1), high := own_curves.quantile(0.9)),
            charts.line("predicted median", own["as_of"], own["prediction"], dots=True),
        ]
        actual = of_entity(results, seen, row).sort_values("as_of").tail(MAX_POINTS)
        if len(actual):
            traces.append(charts.line("as it turned out", actual["as_of"], actual["label"], charts.WARM, dash="dot"))
        # A curve's far tail can run to centuries, which would flatten everything else.
        tallest = max([min(high.max(), 8 * self.kind.horizon.days), *actual["label"]])
        axes = charts.time_axis(), charts.axis("days until the event", range=[0, float(tallest) * 1.05])
        caption = "Its predicted time at each point, from what was known then. It is picked for its long record."
        title = f"{entity_name(results, row)}, as its history unfolded"
        return [Chart(title, caption, charts.figure(traces, *axes, 340), half=True)]

    def _by_tenths(self, rows: pd.DataFrame) -> list[Block]:
        """None until rows have been watched for the whole horizon."""
        rows = self.kind.plain(rows)
        tenth = (rows["prediction"].rank(method="min") - 1) * 10 // len(rows)
        weighted = {"predicted": rows["prediction"] * rows["weight"], "observed": rows["label"] * rows["weight"]}
        sums = pd.DataFrame(weighted).groupby(tenth).sum()
        table = sums.div(rows["weight"].groupby(tenth).sum(), axis="index").dropna()
        return [predicted_and_observed(table, True)] if len(table) else []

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


def _days(median: float) -> str:
    """An event whose chance never reaches a half has no median."""
    return words.ABSENT if median > LONGEST_DAYS - 1 else f"{median:,.0f}"
