"""Charts of whether predictions mean what they say, and what acting on the highest would have caught."""

import pandas as pd

from hitherto.metrics.tables import lift_table
from hitherto.report import charts, words
from hitherto.report.blocks import Chart

MAX_CLASSES = 12


def predicted_and_observed(table: pd.DataFrame, chances: bool) -> Chart:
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


def gains(rows: pd.DataFrame, by: str) -> list[Chart]:
    if not rows["label"].any():
        return []
    table = lift_table(rows, by)
    fifth = table[table["share"] == 0.2].iloc[0]
    traces = [
        charts.line("", [0, 1], [0, 1], charts.GREY, dash="dot", width=1),
        charts.line("best", [0, *table["share"]], [0, *table["recall"]], dots=True),
    ]
    axes = charts.axis("rows acted on, from the top", tickformat=".0%"), charts.axis("cases caught", tickformat=".0%")
    caption = (
        f"The top 20% of each list held {words.percent(fifth['recall'])} of all cases, "
        f"{fifth['lift']:.1f} times what a random pick (dotted) would."
    )
    return [Chart("Lift", caption, charts.figure(traces, *axes, showlegend=False), half=True)]


def misses(rows: pd.DataFrame) -> Chart:
    shares = [step / 20 for step in range(20)]
    sizes = (rows["prediction"] - rows["label"]).abs().quantile(shares)
    axes = charts.axis("size of the miss"), charts.axis("predictions at least this close", tickformat=".0%")
    caption = (
        f"Half of the predictions were within {words.number(sizes[0.5])}, and 90% within {words.number(sizes[0.9])}."
    )
    return Chart("How far off", caption, charts.figure([charts.line("best", sizes, shares)], *axes), half=True)


def confusion(rows: pd.DataFrame) -> Chart:
    classes = rows["label"].value_counts().index[:MAX_CLASSES]
    table = pd.crosstab(rows["label"], rows["prediction"], normalize="index").reindex(classes, columns=classes)
    figure = charts.heatmap(table.fillna(0), "%{z:.0%}", charts.axis("predicted", type="category"))
    figure["data"][0]["texttemplate"] = "%{z:.0%}"
    return Chart("What each class was taken for", "A line for each common class, as it turned out.", figure, half=True)
