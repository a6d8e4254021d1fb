"""The metric by cutoff, its spread, the k-fold figure, the comparison of models, and live results."""

import pandas as pd

from hitherto.metrics.comparison import Comparison, split_holdout, summarise
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, DataTable, Note, PageSection, Status
from hitherto.report.views.base import view_of
from hitherto.results import Results

TONES = {"better": "good", "worse": "bad", "no clear difference": "quiet"}
ROLES = {"baseline": "", "rule": " (strongest rule)", "runner-up": " (strongest rival)"}
SPREAD = {
    "median": "Median",
    "p25": "25th percentile",
    "p75": "75th percentile",
    "mean": "Mean by period",
    "row_weighted_mean": "Mean by row",
}


def backtest(results: Results) -> PageSection | None:
    values = results.metrics[results.metrics["metric"] == results.metric].dropna(subset="value")
    if values.empty:
        return None
    name = words.capital(words.metric_name(results.metric))
    before, holdout = split_holdout(values, results.project_kind.spec)
    blocks: list[Block] = [
        *([_by_cutoff(results, values)] if values["cutoff"].nunique() > 1 else []),
        *_kfold(results),
        *view_of(results.project_kind).backtest(results),
        _spread(
            f"{name} of each model{' before the holdout' if len(before) and len(holdout) else ''}",
            "The median is the headline. Half of the cutoffs lay between the two percentiles.",
            before if len(before) else values,
        ),
    ]
    if len(holdout):
        when = words.months(list(holdout["cutoff"]), results.cutoffs)
        blocks.append(_spread("The final holdout", f"{when}. Nothing was fitted, tuned or chosen on it.", holdout))
    blocks += [*_comparison(results), *_live(results), _every_metric(results)]
    lead = "Each cutoff's predictions were made from what was known on that day, and scored on what happened next. "
    return PageSection("backtest", "How it would have done", lead + words.metric_meaning(results.metric), blocks)


def _by_cutoff(results: Results, values: pd.DataFrame) -> Chart:
    table = values.pivot(index="cutoff", columns="model", values="value")
    models, name = list(values["model"].unique()), words.metric_name(results.metric)
    low, high = table["best"].quantile([0.25, 0.75])
    traces = [charts.band("", table.index[[0, -1]], [low] * 2, [high] * 2)] if len(table) > 2 else []
    for model in models:
        colour, best = charts.colour_of(model, models), model == "best"
        traces.append(charts.line(model, table.index, table[model], colour, best, width=3 if best else 1.3))
    unscored = [key for key in results.predictions["cutoff"].unique() if key not in table.index]
    caption = "The band holds the middle half of the best model's scores. " if len(table) > 2 else ""
    caption += f"Predicted but not yet scored: {words.months(unscored, results.cutoffs)}." if unscored else ""
    axes = charts.cutoff_axis(table.index), charts.axis(name, hoverformat=".4~g")
    return Chart(f"{words.capital(name)} by cutoff", caption, charts.figure(traces, *axes, 340, hovermode="x unified"))


def _kfold(results: Results) -> list[Note]:
    measured = {key: details["kfold"] for key, details in results.details.items() if details.get("kfold")}
    if not measured:
        return []
    found = measured[max(measured)]
    shuffled, temporal = (words.score(found["metric"], found[name]) for name in ("kfold", "temporal"))
    return [
        Note(
            f"Shuffled {found['folds']}-fold validation gives {words.metric_name(found['metric'])} {shuffled}, where "
            f"validation in time order gives {temporal}: the same model ({found['model']}) on the same "
            f"{found['rows']:,} rows from before {words.month(max(measured))}. Shuffling lets a model learn from "
            "the future, which it never can in use.",
            "What k-fold would have told you.",
        )
    ]


def _spread(title: str, caption: str, values: pd.DataFrame) -> DataTable:
    rows = [
        [line["model"], *(words.score(line["metric"], line[name]) for name in SPREAD), f"{line['cutoffs']:,}"]
        for line in summarise(values).to_dict("records")
    ]
    return DataTable(title, caption, ["Model", *SPREAD.values(), "Cutoffs"], rows, range(1, 7))


def _comparison(results: Results) -> list[DataTable]:
    """Each pair once. Where `best` was the same as its runner-up at every cutoff, there is nothing to compare."""
    pairs: dict[frozenset[str], Comparison] = {}
    for each in results.comparison:
        if each.role != "runner-up" or each.wins or each.difference:
            pairs.setdefault(frozenset((each.model, each.against)), each)
    rows = [
        [
            each.model,
            each.against + ROLES[each.role],
            Status("too few cutoffs" if each.p_value is None else each.verdict, TONES[each.verdict]),
            f"{each.wins} of {each.cutoffs}",
            words.score(each.metric, each.difference),
            words.ABSENT
            if each.p_value is None
            else f"{words.score(each.metric, each.low)} to {words.score(each.metric, each.high)}",
            words.ABSENT if each.p_value is None else "under 0.001" if each.p_value < 0.001 else f"{each.p_value:.3f}",
        ]
        for each in pairs.values()
    ]
    caption = (
        f"A paired t-test of {words.metric_name(results.metric)}, with each period weighted equally, and corrected "
        "where label windows overlap."
    )
    columns = ["Model", "Against", "Verdict", "Ahead at", "Mean difference", "95% interval", "p"]
    return [DataTable("Are the differences real?", caption, columns, rows, range(3, 7))] if rows else []


def _live(results: Results) -> list[DataTable]:
    has_control = "control" in results.live and results.live["control_rows"].any()
    rows = [
        [
            words.month(line.cutoff),
            *(words.score(results.metric, value) for value in (line.live, line.backtest)),
            f"{line.rows:,}",
            *([words.score(results.metric, line.control), f"{line.control_rows:,}"] if has_control else []),
        ]
        for line in results.live[results.live["metric"] == results.metric].itertuples()
    ]
    caption = (
        f"{words.capital(words.metric_name(results.metric))} of the predictions as they were first issued, and of "
        "today's backtest on the same rows. They differ where the spec or the source's past has changed since."
    )
    columns = ["Cutoff", "Live", "Backtest", "Rows"]
    if has_control:
        caption += (
            " Acting changes outcomes, and so both figures. The control group was left alone, and is shown apart."
        )
        columns += ["Control group", "Its rows"]
    return [DataTable("Live beside backtest", caption, columns, rows, range(1, len(columns)))] if rows else []


def _every_metric(results: Results) -> DataTable:
    summary = summarise(results.metrics)
    models = list(summary["model"].unique())
    cells = {
        (line.metric, line.model): [
            words.score(line.metric, line.median),
            f"{words.score(line.metric, line.p25)} to {words.score(line.metric, line.p75)}",
        ]
        for line in summary.itertuples()
    }
    rows = [
        [words.metric_name(metric), *(cells.get((metric, model), words.ABSENT) for model in models)]
        for metric in summary["metric"].unique()
    ]
    caption = "The median over cutoffs, above the 25th to the 75th percentile."
    return DataTable("Every metric", caption, ["Metric", *models], rows, range(1, len(models) + 1), folded=True)
