"""The checks: the stage whose partitions each judges, whether it blocks, and what it claims."""

from dataclasses import dataclass

from hitherto.catalog.kinds import KINDS
from hitherto.spec import Spec


@dataclass(frozen=True)
class Check:
    stage: str
    claim: str
    """What holds when it passes. Dagster's UI reads it as Markdown, so it holds no text of the user's."""
    blocking: bool = False
    """Whether a failure stops all that depends on the partition."""
    leak: bool = False
    """Whether the report lists it under "Did it see the future?"."""


CHECKS = {
    "volume": Check("clean", "About as many rows arrived as in the periods before"),
    "missing_share": Check("clean", "No column is missing much more often than in the periods before"),
    "expectations": Check("clean", "The rows meet the spec's `expect` list", blocking=True),
    "soft_expectations": Check("clean", "The rows meet the lines of `expect` whose `severity` only warns"),
    "label_rate": Check("labels", "The labels' mean is near that of the cutoffs before"),
    "label_feed": Check("labels", "The outcomes have not fallen silent before `complete_until`", blocking=True),
    "known_before_as_of": Check("features", "Every value was known before its prediction", blocking=True, leak=True),
    "replay": Check("features", "Deleting the future changes no feature", blocking=True, leak=True),
    "labels_closed": Check("models", "Every training outcome was known by the cutoff", blocking=True, leak=True),
    "overwritten_columns": Check("models", "No column looks overwritten or filled in later", blocking=True, leak=True),
    "feature_drift": Check("predictions", "The features are distributed much as in the training rows"),
    "score_drift": Check("predictions", "The predictions are distributed much as those of the training rows"),
    "metric_drift": Check("report", "The latest score is within its usual range"),
}


def checks_of(spec: Spec, stage: str) -> dict[str, Check]:
    step, _, table = stage.partition("/")
    skips = set(KINDS[spec.predict.kind].skips)
    if not any(line.table == table and line.check == "soft_expectations" for line in spec.expect):
        skips.add("soft_expectations")
    return {name: check for name, check in CHECKS.items() if check.stage == step and name not in skips}
