"""Selection rates and errors across the groups of `sensitive` columns."""

from hitherto.metrics.fairness import SMALLEST_GROUP, fairness_table
from hitherto.report import words
from hitherto.report.blocks import Block, DataTable, Formats, Note, PageSection
from hitherto.report.sections.rows import basis, places_in_sample, sample
from hitherto.report.views.base import view_of
from hitherto.results import Results

MAX_GROUPS = 50
RATES = {
    "selection_rate": ("Selected", words.percent),
    "selection_ratio": ("Against the most selected", "{:.2f}".format),
    "false_positive_rate": ("Wrongly selected", words.percent),
    "false_negative_rate": ("Cases missed", words.percent),
    "auc": ("AUC", words.number),
    "mae": ("Mean miss", words.number),
    "rmse": ("RMSE", words.number),
    "accuracy": ("Accuracy", words.percent),
    "log_loss": ("Log loss", words.number),
}


def fairness(results: Results) -> PageSection | None:
    if not results.sensitive:
        return None
    kind, rows = results.project_kind, sample(results.groups)
    spec, target = kind.spec, kind.plain_target
    top_k = spec.training.top_k
    places = places_in_sample(top_k, len(results.groups))
    extras, attributes = view_of(kind).group_shares(), rows[results.sensitive]
    table = fairness_table(rows, attributes, spec.entity, target, places, kind.list_column, kind.plain, extras)
    level = words.percent if target == "binary" else words.number
    formats: Formats = {name: (name, words.percent) for name in extras}
    formats |= {"observed": ("Happened", level), "predicted": ("Predicted", level), **RATES}
    formats = {name: shown for name, shown in formats.items() if name in table}
    caption = f"Selected means in the {words.top(top_k)} of a ranked list." if target == "binary" else ""
    caption += " The figures of a small group can differ by chance."
    blocks: list[Block] = []
    for attribute in results.sensitive:
        groups = table[table["attribute"] == attribute].sort_values("entities", ascending=False, kind="stable")
        if len(groups) < 2:
            blocks.append(Note("There are not two groups large enough to compare.", f"By {attribute}."))
            continue
        lines = [
            [line["group"], f"{line['entities']:,}", *(spell(line[name]) for name, (_, spell) in formats.items())]
            for line in groups.head(MAX_GROUPS).to_dict("records")
        ]
        columns = ["Group", "Members", *(heading for heading, _ in formats.values())]
        largest = f": the {MAX_GROUPS} largest of {len(groups):,} groups" if len(groups) > MAX_GROUPS else ""
        blocks.append(DataTable(f"By {attribute}{largest}", caption, columns, lines, range(1, len(columns))))
    lead = (
        "No model saw these columns, but other features can stand in for them. A group of fewer than "
        f"{SMALLEST_GROUP} is merged with others, so that nobody can be singled out. {basis(len(results.groups))}"
    )
    return PageSection("fairness", "Does it treat groups alike?", lead, blocks)
