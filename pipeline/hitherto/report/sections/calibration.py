"""Whether predictions mean what they say, and what acting on the highest would have caught."""

from collections.abc import Sequence

import pandas as pd

from hitherto.metrics.tables import calibration_table, lift_table
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, Section
from hitherto.report.sections import forecast, survival
from hitherto.report.sections.rows import basis, sample, surest
from hitherto.results.ranking import of_model
from hitherto.results.results import Results

MAX_CLASSES = 12


def calibration(results: Results) -> Section | None:
    best = of_model(results.scored, "best")
    if best.empty:
        return None
    rows, title = sample(best), "Can the numbers be taken at face value?"
    blocks: Sequence[Block]
    if results.kind == "forecast":
        blocks = forecast.coverage(results, rows)
    elif results.target == "duration":
        blocks = [_predicted_and_observed(table, True) for table in survival.calibration_tables(results, rows)]
        blocks = [*blocks, *survival.predicted_and_observed_curves(results, rows)]
    elif results.target == "multiclass":
        right = pd.DataFrame({"prediction": surest(rows), "label": rows["prediction"] == rows["label"]})
        blocks = [_predicted_and_observed(calibration_table(right), True), _confusion(rows)]
    elif results.target == "binary":
        blocks = [_predicted_and_observed(calibration_table(rows), True), *_gains(rows)]
    else:
        blocks = [_predicted_and_observed(calibration_table(rows), False), _misses(rows)]
    return Section("calibration", title, basis(len(best)), list(blocks)) if blocks else None


def _predicted_and_observed(table: pd.DataFrame, chances: bool) -> Chart:
    both = table[["predicted", "observed"]]
    ends = [0 if chances else both.min().min(), both.max().max()]
    traces = [
        charts.line("", ends, ends, charts.GREY, dash="dot", width=1),
        charts.line("best", table["predicted"], table["observed"], dots=True),
    ]
    style = {"tickformat": ".1~%"} if chances else {}
    figure = charts.figure(
        traces, charts.axis("predicted", **style), charts.axis("observed", **style), showlegend=False
    )
    caption = "Rows in groups, from low predictions to high. On the dotted line, what was predicted is what happened."
    return Chart("Calibration", caption, figure, half=True)


def _gains(rows: pd.DataFrame) -> list[Chart]:
    if not rows["label"].any():
        return []
    table = lift_table(rows)
    fifth = table[table["share"] == 0.2].iloc[0]
    traces = [
        charts.line("", [0, 1], [0, 1], charts.GREY, dash="dot", width=1),
        charts.line("best", [0, *table["share"]], [0, *table["recall"]], dots=True),
    ]
    axes = charts.axis("rows acted on, from the top", tickformat=".0%"), charts.axis("cases caught", tickformat=".0%")
    caption = (
        f"The top 20% of each cutoff held {words.percent(fifth['recall'])} of all cases, "
        f"{fifth['lift']:.1f} times what a random pick (dotted) would."
    )
    return [Chart("Lift", caption, charts.figure(traces, *axes, showlegend=False), half=True)]


def _misses(rows: pd.DataFrame) -> Chart:
    shares = [step / 20 for step in range(20)]
    sizes = (rows["prediction"] - rows["label"]).abs().quantile(shares)
    axes = charts.axis("size of the miss"), charts.axis("predictions at least this close", tickformat=".0%")
    caption = (
        f"Half of the predictions were within {words.number(sizes[0.5])}, and 90% within {words.number(sizes[0.9])}."
    )
    return Chart("How far off", caption, charts.figure([charts.line("best", sizes, shares)], *axes), half=True)


def _confusion(rows: pd.DataFrame) -> Chart:
    classes = rows["label"].value_counts().index[:MAX_CLASSES]
    table = pd.crosstab(rows["label"], rows["prediction"], normalize="index").reindex(classes, columns=classes)
    figure = charts.heatmap(table.fillna(0), "%{z:.0%}", charts.axis("predicted", type="category"))
    figure["data"][0]["texttemplate"] = "%{z:.0%}"
    return Chart("What each class was taken for", "A line for each common class, as it turned out.", figure, half=True)
