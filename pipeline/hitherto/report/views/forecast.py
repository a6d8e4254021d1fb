"""A forecast's own plots and tables."""

import pandas as pd
from rich.console import RenderableType

from hitherto.kinds.forecast.kind import Forecast
from hitherto.report import charts, terminal, words
from hitherto.report.blocks import Block, Chart, DataTable, Formats, Status
from hitherto.report.entities import Entities, EntityBlock, for_one
from hitherto.report.sections.rows import entity_names, sample
from hitherto.report.views import series
from hitherto.report.views.base import View
from hitherto.report.views.totals import newest_totals, totals_backtest
from hitherto.results import Results
from hitherto.results.ranking import of_model

PLACES_IN_RANKING = (0, 1 / 3, 2 / 3, 1)
BAND_SHARE = 0.8


class ForecastView(View):
    kind: Forecast

    def listed(self, latest: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
        series = latest.sort_values(["rank", "distance"]).groupby(["rank", *self.kind.id_columns], as_index=False)
        totals = series.agg(first=("prediction", "first"), total=("prediction", "sum"), reasons=("reasons", "first"))
        return totals, {"first": ("First period", words.number), "total": ("All periods together", words.number)}

    def own_score(self, own: pd.DataFrame, ranked: int) -> RenderableType:
        lines = [
            [words.moment(each.time), *map(words.number, (each.prediction, each.lower, each.upper))]
            for each in own.sort_values("distance").itertuples()
        ]
        return terminal.table(["period", "forecast", "80% from", "to"], lines, [1, 2, 3])

    def own_timeline(self, own: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
        nearest: Formats = {"time": ("nearest period", words.moment)}
        return own[own["distance"] == own["distance"].min()], nearest | self.outputs()

    def order(self) -> str:
        return "The largest series come first."

    def baseline(self) -> str:
        return "repeats the value of a season before, or the latest value where there is no season."

    def entity_view(self, results: Results, entities: Entities) -> list[EntityBlock]:
        return series.series_view(self.kind, results, entities)

    def latest(self, results: Results, latest: pd.DataFrame, table: Block) -> list[Block]:
        ranked = latest.drop_duplicates("rank")
        shown = ranked.iloc[sorted({round(share * (len(ranked) - 1)) for share in PLACES_IN_RANKING})]
        entities = Entities(shown[self.kind.spec.entity], series.MAX_PERIODS)
        figure = series.history_and_forecast(self.kind, results, entities, series.latest_forecasts(results, entities))
        samples = [
            Chart(name, f"Rank {rank:,} of {len(ranked):,} series by size.", for_one(figure, number), half=True)
            for number, (name, rank) in enumerate(zip(entity_names(entities.ids), shown["rank"], strict=True))
        ]
        return [table, *newest_totals(results.totals), *samples]

    def backtest(self, results: Results) -> list[Block]:
        kind, traces = self.kind, []
        models, name = list(results.metrics["model"].unique()), words.metric_name(results.metric)
        for model in models:
            table = kind.metrics_by_distance(sample(of_model(results.scored, model)).reset_index(drop=True))
            if results.metric in table:
                colour, best = charts.colour_of(model, models), model == "best"
                traces.append(
                    charts.line(model, table["distance"], table[results.metric], colour, width=3 if best else 1.3)
                )
        figure = charts.figure(traces, self._distances(), charts.axis(name, hoverformat=".4~g"), hovermode="x unified")
        chart = Chart(f"{words.capital(name)} by distance", "Over all scored cutoffs.", figure)
        return [chart, *totals_backtest(results.totals)]

    def calibration(self, results: Results, rows: pd.DataFrame) -> list[Block]:
        rows = rows.dropna(subset="prediction")
        inside = rows["label"].between(rows["lower"], rows["upper"])
        overall = f"It held {words.percent(inside.mean())} of the actual values, and aims at {BAND_SHARE:.0%} (dotted)."
        found: list[Block] = []
        for by, x in (("distance", self._distances()), ("cutoff", charts.cutoff_axis(rows["cutoff"].unique()))):
            shares = inside.groupby(rows[by]).mean()
            if by == "distance" or len(shares) > 1:
                traces = [
                    charts.line("", shares.index[[0, -1]], [BAND_SHARE] * 2, charts.GREY, dash="dot", width=1),
                    charts.line("inside", shares.index, shares, dots=len(shares) < 60),
                ]
                figure = charts.figure(traces, x, charts.axis(tickformat=".0%", range=[0, 1.02]), showlegend=False)
                found.append(Chart(f"Coverage of the band, by {by}", "" if found else overall, figure, half=True))
        return found

    def drivers(self, results: Results) -> list[Block]:
        key = max(results.details)
        details = results.details[key]
        rows = [
            [
                words.capital(each["treatment"]),
                Status("Used", "good") if each["chosen"] else Status("Not used", "quiet"),
                each["reason"],
            ]
            for each in details["treatments"]
        ]
        seasons = words.listed([str(season) for season in details["seasons"]])
        caption = "Chosen by tests on the training data, and reversed at prediction. "
        caption += f"Seasons found, in periods: {seasons}." if seasons else "No season was found."
        table = DataTable(
            f"Treatments of the target in {words.month(key)}", caption, ["Treatment", "Choice", "Why"], rows
        )
        return [table]

    def _distances(self) -> charts.Trace:
        nearest, furthest = self.kind.question.distances
        return charts.axis("periods ahead", showgrid=False, **({"dtick": 1} if furthest - nearest < 8 else {}))
