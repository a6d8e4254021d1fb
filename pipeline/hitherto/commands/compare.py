"""What `hitherto compare` shows."""

from typing import Any

import yaml
from rich.console import Group, RenderableType

from hitherto.metrics.comparison import Comparison
from hitherto.report import words
from hitherto.report.terminal import heading, table, text
from hitherto.results.compare import SpecComparison

LONGEST_SETTING = 120
_VERDICTS = {"better": "is better than", "worse": "is worse than"}


def show_comparison(found: SpecComparison) -> RenderableType:
    name = words.metric_name(found.metric)
    values = found.metrics[found.metrics["metric"] == found.metric].groupby("spec")["value"]
    scores = [
        [title, *(words.score(found.metric, each.get(title)) for each in (values.median(), values.mean())), f"{rows:,}"]
        for title, rows in found.rows.items()
    ]
    cutoffs = words.counted(found.metrics["cutoff"].nunique(), "cutoff")
    basis = f"The specs share {words.counted(found.shared_rows, 'scored row')}, and are compared at {cutoffs}."
    parts: list[RenderableType] = [text(_verdict(each), "bold") for each in found.comparison]
    if not found.comparison:
        parts.append(text(f"No shared cutoff outside a final holdout has a value of {name}, so there is no verdict."))
    parts += [text(f"{basis} {words.metric_meaning(found.metric)}"), text("")]
    parts.append(table(["spec", f"median {name}", "mean", "rows of its own"], scores, range(1, 4)))
    return Group(
        *parts, heading("What differs"), _settings(found), heading("How far the lists overlap"), *_lists(found)
    )


def _verdict(each: Comparison) -> str:
    verdict = _VERDICTS.get(each.verdict, "cannot be told from")
    test = "Too few cutoffs are independent for a test."
    if each.p_value is not None:
        p_value = "p < 0.001" if each.p_value < 0.001 else f"p = {each.p_value:.3f}"
        test = f"Its 95% interval is {words.number(each.low)} to {words.number(each.high)} ({p_value})."
    cutoffs = words.counted(each.cutoffs, "cutoff")
    return (
        f"{each.model} {verdict} {each.against}. It is ahead at {each.wins} of {cutoffs}, "
        f"and the mean difference in {words.metric_name(each.metric)} is {words.number(each.difference)}. {test}"
    )


def _settings(found: SpecComparison) -> RenderableType:
    if found.differences.empty:
        return text("No setting differs.")
    rows = [[setting, *map(_written, values)] for setting, *values in found.differences.itertuples()]
    return table(["setting", *found.differences], rows)


def _written(value: Any) -> str:
    if value is None:
        return "(not set)"
    line = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**6)
    return words.shortened(line.strip()[1:-1], LONGEST_SETTING)


def _lists(found: SpecComparison) -> list[RenderableType]:
    first, lines = next(iter(found.rows)), []
    for title, own in found.overlap.groupby("spec", sort=False):
        latest, total = own.iloc[-1], own["first_rows"].sum()
        share = words.percent(own["shared"].sum() / total) if total else "none"
        lines.append(
            f"{title} lists {share} of the rows that {first} lists, over {words.counted(len(own), 'cutoff')}. "
            f"In {words.month(latest['cutoff'])}, it has {latest['shared']:,} of those {latest['first_rows']:,} "
            f"among its own {latest['rows']:,}."
        )
    return [text(line) for line in lines]
