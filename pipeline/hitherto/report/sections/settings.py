"""The spec, the features and the versions that made the results."""

import yaml

from hitherto.report.blocks import Code, DataTable, PageSection
from hitherto.results import Results


def settings(results: Results) -> PageSection:
    spec = yaml.safe_dump(results.spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
    features = list(results.descriptions.items())
    return PageSection(
        "spec",
        "How it was made",
        "The same spec, data and versions give the same results.",
        [
            Code("The spec", spec),
            DataTable(f"The features ({len(features):,})", "", ["Name", "Meaning"], features, folded=True),
            DataTable("Versions", "", ["Package", "Version"], list(results.versions.items()), folded=True),
        ],
    )
