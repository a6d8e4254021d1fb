"""Who is new to the list since the one before, and whose score moved most."""

from collections.abc import Callable

import pandas as pd

from hitherto.report import words
from hitherto.report.amounts import points, signed
from hitherto.report.blocks import Block, Formats, PageSection
from hitherto.report.sections.predictions import entity_list
from hitherto.results import Results
from hitherto.results.movement import since_last_list

MAX_NEWCOMERS = 200
MOVERS = 10


def movers(results: Results) -> PageSection | None:
    if (rows := since_last_list(results)) is None:
        return None
    kind, before = results.project_kind, rows["previous_as_of"].iloc[0]
    spell, change = (words.percent, points) if kind.plain_target == "binary" else (words.number, signed)
    rows = rows.assign(change=rows[kind.score_column] - rows["previous"]).sort_values("rank")
    formats: Formats = {
        "previous": ("Before", spell),
        kind.score_column: ("Now", spell),
        "change": ("Change", _unless_missing(change)),
    }
    newcomers, blocks = rows[rows["is_newcomer"]], list[Block]()
    listed = words.top(kind.spec.training.top_k)
    if results.actions is not None:
        listed, entity = "list of actions", kind.spec.entity
        newcomers = results.actions[["rank", *entity]].merge(newcomers.drop(columns="rank"), on=entity)
    if len(newcomers):
        title = "Newcomers" + (f": the first {MAX_NEWCOMERS}" if len(newcomers) > MAX_NEWCOMERS else "")
        caption = f"Ranks are those of the {listed}. A row with no earlier score was not in the population then."
        blocks.append(entity_list(results, title, caption, newcomers.head(MAX_NEWCOMERS), formats))
    since = f"{before:%Y-%m-%dT%H:%M}".removesuffix("T00:00")
    caption = f"Ranks are those of the predictions. To see why one moved, run: hitherto explain SPEC ID --since {since}"
    formats = {"previous_rank": ("Rank before", _unless_missing("{:,.0f}".format))} | formats
    for title, sizes in (("Largest rises", rows["change"]), ("Largest falls", -rows["change"])):
        if len(moved := rows.loc[sizes[sizes > 0].nlargest(MOVERS).index]):
            blocks.append(entity_list(results, title, caption, moved, formats))
    count = f"{words.counted(len(newcomers), 'row')} {'is' if len(newcomers) == 1 else 'are'}"
    return PageSection("changes", "What changed", f"Since {words.moment(before)}, {count} new to the {listed}.", blocks)


def _unless_missing(spell: Callable[[float], str]) -> Callable[[float], str]:
    return lambda value: words.ABSENT if pd.isna(value) else spell(value)
