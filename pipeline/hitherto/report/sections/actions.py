"""Whom to act on, what such a list was worth in the backtest, and what acting on it did."""

import pandas as pd

from hitherto.report import charts, words
from hitherto.report.amounts import amount
from hitherto.report.blocks import Block, Chart, DataTable, Note, PageSection
from hitherto.report.decisions import list_name, sentences
from hitherto.report.sections.predictions import entity_list
from hitherto.report.sections.rows import cell
from hitherto.results import Results
from hitherto.results.decisions import Decisions
from hitherto.results.effect import rate_and_size
from hitherto.results.worth import EVERYONE, NOBODY
from hitherto.store.formats import plain


def actions(results: Results) -> PageSection | None:
    if not (found := results.decisions):
        return None
    # The first sentence opens the page.
    lead = " ".join(sentences({"spec": results.spec, "actions": plain(found.summary())})[1:])
    blocks = _listed(results, found)
    if len(found.worth.by_cutoff):
        blocks += [_worth(results, found.worth.by_cutoff), _curve(results, found)]
    return PageSection("actions", "Whom to act on", lead, blocks + _outcomes(results, found))


def _listed(results: Results, found: Decisions) -> list[Block]:
    act, rows = results.project_kind.spec.act, found.actions
    assert act
    blocks: list[Block] = []
    if found.unvalued:
        missing = words.counted(found.unvalued, "row")
        blocks.append(Note(f"{missing} cannot be listed, because act.value or act.cost is missing there."))
    if rows.empty:
        return blocks
    formats = {"prediction": ("Chance", words.percent), "value": ("Value", amount), "gain": ("Expected gain", amount)}
    if act.control:
        formats["control"] = ("Action", lambda is_control: "leave alone" if is_control else "act")
    formats |= {name: (name, cell) for name in rows.columns[rows.columns.get_loc("control") + 1 : -1]}
    caption = (
        f"Expected gain is the chance, times the value ({act.value}), times {words.percent(act.success)}, less the "
        f"cost ({act.cost}). The largest comes first. The list is also in actions.csv."
    )
    return [entity_list(results, "The list", caption, rows, formats), *blocks]


def _worth(results: Results, worth: pd.DataFrame) -> DataTable:
    gains = worth.pivot_table(index="cutoff", columns="list", values="gain", sort=False)
    best = worth[worth["list"] == "best"].set_index("cutoff")
    figures = pd.concat([best[["rows", "cases", "expected"]], gains], axis="columns").rename(index=words.month)
    figures.loc["Average"] = figures.mean()
    rows = [
        [cutoff, f"{listed:,.0f}", f"{cases:,.0f}", *map(amount, amounts)]
        for cutoff, listed, cases, *amounts in figures.itertuples()
    ]
    caption = (
        "Each case on a list earns its value times act.success, and each row costs act.cost. The rule's list is made "
        "in the same way, from the rule's chances. Everyone ignores the capacity. No list has a control group."
    )
    if results.project_kind.spec.row_table:
        caption += " A cutoff's events are ranked together, which could be done only once they had all come."
    if len(results.decisions.outcomes if results.decisions else ()):
        caption += " Since lists were first issued, acting may have prevented cases, which lowers these gains."
    names = [words.capital(list_name(name)) for name in gains]
    columns = ["Cutoff", "Listed", "Cases", "Expected", *names]
    return DataTable("What each list would have gained", caption, columns, rows, range(1, len(columns)))


def _curve(results: Results, found: Decisions) -> Chart:
    curve, worth, top_k = found.worth.curve, found.worth.by_cutoff, results.project_kind.spec.training.top_k
    models = [name for name in worth["list"].unique() if name not in (EVERYONE, NOBODY)]
    traces = [
        charts.line(list_name(name), [0, *own["capacity"]], [0, *own["gain"]], charts.colour_of(name, models))
        for name, own in curve.groupby("list", sort=False)
    ]
    # Past the last row that is worth its cost, every line is flat.
    changes = curve["capacity"][curve.groupby("list")["gain"].diff().abs() > 0]
    end = min(1.25 * max([top_k, *changes]), max(curve["capacity"]))
    reach = [min(curve["gain"].min(), 0), max(curve["gain"].max(), 0)]
    traces.append(charts.line("", [top_k, top_k], reach, charts.GREY, dash="dot"))
    across = charts.axis("capacity", range=[0, end], tickformat=".0%" if top_k < 1 else ",d")
    caption = (
        "The gain at the average cutoff, had the list been longer or shorter. "
        f"The dotted line is your {words.top(top_k)}. A line goes flat where no more rows are worth their cost."
    )
    return Chart("Gain against capacity", caption, charts.figure(traces, across, charts.axis("gain")))


def _outcomes(results: Results, found: Decisions) -> list[Block]:
    act, rows = results.project_kind.spec.act, []
    assert act
    for (cutoff, is_control), own in found.outcomes.groupby(["cutoff", "control"]):
        shares = map(words.percent, (own["prediction"].mean(), rate_and_size(own)[0]))
        rows.append([words.month(cutoff), "left alone" if is_control else "to act on", f"{len(own):,}", *shares])
    caption = (
        "The lists as they were first issued, once their outcomes closed. Only the rows left alone still test the "
        "model fairly. Every other row counts as acted on, whether or not anyone did."
    )
    columns = ["Cutoff", "Group", "Rows", "Predicted", "Became cases"]
    blocks: list[Block] = [DataTable("How the issued lists fared", caption, columns, rows, range(2, 5))] if rows else []
    if not found.effect:
        waiting = "It will be measured here once the outcomes of an issued list, with its control group, have closed."
        advice = "Nothing measures it. Set act.control, such as 0.1, to leave a random share of the list alone."
        blocks.append(Note(waiting if act.control else advice, "The effect of acting."))
    return blocks
