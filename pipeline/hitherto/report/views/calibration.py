"""Charts of whether predictions mean what they say, and what acting on the highest would have caught."""

import pandas as pd

from hitherto.metrics.tables import calibration_table, lift_table
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, DataTable, Formats
from hitherto.report.sections.rows import places_in_sample
from hitherto.results import Results

MAX_CLASSES = 12
TOP_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)


def tops(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """The lift table for the tops of the lists, `training.top_k` among them, with each one's `name`."""
    top_k = results.project_kind.spec.training.top_k
    sizes = {words.top(share): share for share in TOP_SHARES}
    sizes[words.top(top_k)] = places_in_sample(top_k, (results.scored["model"] == "best").sum())
    table = lift_table(rows, results.project_kind.list_column, list(sizes.values()))
    return table.assign(name=[*sizes, "all"]).sort_values("rows", kind="stable")


def predicted_and_observed(tenths: pd.DataFrame, top: pd.DataFrame, chances: bool) -> Chart:
    top = top[top["name"] != "all"]
    shown = pd.concat([tenths["predicted"], tenths["observed"], top["predicted"], top["precision"]])
    ends = [0 if chances else shown.min(), shown.max()]
    marks = {"mode": "markers", "text": list(top["name"]), "marker": {"symbol": "diamond", "size": 9}}
    traces = [
        charts.line("", ends, ends, charts.GREY, dash="dot", width=1),
        charts.line("all rows, in tenths", tenths["predicted"], tenths["observed"], dots=True),
        charts.line("tops of the lists", top["predicted"], top["precision"], charts.WARM) | marks,
    ]
    style = {"tickformat": ".1~%"} if chances else {}
    figure = charts.figure(traces, charts.axis("predicted", **style), charts.axis("observed", **style))
    caption = "Rows in groups, from low predictions to high. On the dotted line, what was predicted is what happened."
    return Chart("Calibration", caption, figure, half=True)


def top_table(top: pd.DataFrame, formats: Formats, caption: str = "") -> DataTable:
    formats = {"name": ("Of each list", words.capital), "rows": ("Rows", "{:,}".format)} | formats
    lines = [[spell(line[name]) for name, (_, spell) in formats.items()] for line in top.to_dict("records")]
    caption = f"Where people act. Predicted and happened should agree, though few rows can differ by chance. {caption}"
    headings = [heading for heading, _ in formats.values()]
    return DataTable("The top of the list", caption, headings, lines, range(1, len(headings)))


def of_cases(results: Results, rows: pd.DataFrame, tenths: pd.DataFrame) -> list[Block]:
    """For rows whose label is a yes or a no."""
    top = tops(results, rows)
    formats: Formats = {
        "predicted": ("Predicted", words.percent),
        "precision": ("Happened (precision)", words.percent),
        "recall": ("Cases caught (recall)", words.percent),
        "lift": ("Times a random pick", lambda lift: f"{lift:.1f}" if lift >= 0 else words.ABSENT),
    }
    caption = (
        "Precision is the share of those picked that were cases. Recall is the share of all cases that were picked."
    )
    chart = predicted_and_observed(tenths, top, chances=True)
    return [top_table(top, formats, caption), chart, *gains(rows, results.project_kind.list_column)]


def of_means(results: Results, rows: pd.DataFrame, chances: bool) -> list[Block]:
    top, spell = tops(results, rows), words.percent if chances else words.number
    table = top_table(top, {"predicted": ("Predicted", spell), "precision": ("Happened", spell)})
    return [table, predicted_and_observed(calibration_table(rows), top, chances)]


def gains(rows: pd.DataFrame, by: str) -> list[Chart]:
    if not rows["label"].any():
        return []
    table = lift_table(rows, by)
    fifth = table[table["share"] == 0.2].iloc[0]
    traces = [
        charts.line("", [0, 1], [0, 1], charts.GREY, dash="dot", width=1),
        charts.line("cases caught (recall)", [0, *table["share"]], [0, *table["recall"]], dots=True),
        charts.line("picks that were cases (precision)", table["share"], table["precision"], charts.WARM, dots=True),
    ]
    axes = charts.axis("rows acted on, from the top", tickformat=".0%"), charts.axis(tickformat=".0%")
    caption = (
        f"The top 20% of each list held {words.percent(fifth['recall'])} of all cases, "
        f"{fifth['lift']:.1f} times what a random pick (dotted) would."
    )
    return [Chart("Lift", caption, charts.figure(traces, *axes), half=True)]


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
    # Long names would not fit under the columns, so the classes are numbered.
    numbers = [str(number) for number in range(1, len(classes) + 1)]
    table.index, table.columns = [f"{at}. {name}" for at, name in zip(numbers, classes, strict=True)], numbers
    figure = charts.heatmap(table.fillna(0), "%{z:.0%}", charts.axis("predicted", type="category", tickangle=0))
    figure["data"][0]["texttemplate"] = "%{z:.0%}"
    return Chart("What each class was taken for", "A line for each common class, as it turned out.", figure, half=True)
