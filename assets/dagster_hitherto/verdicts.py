"""Each partition's own verdict, in a run that covers many.

Dagster's public `AssetCheckResult` has no partition, so in a range run it leaves every month skipped or every month
failed. An `AssetCheckEvaluation` has one, but must point to its materialization through a private class. That is
why Dagster's version is bounded.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from dagster_hitherto import metadata
from hitherto.store import Manifest
from hitherto.verdict import Verdict


def check_events(
    context: dg.AssetExecutionContext, checks: Sequence[dg.AssetCheckSpec], manifests: Sequence[Manifest]
) -> Iterator[dg.AssetCheckEvaluation | dg.AssetCheckResult]:
    """The verdicts of one asset's checks at the run's cutoffs, and then one result a check for the run as a whole."""
    if not context.has_partition_key:
        yield from partition_verdicts(context, checks, manifests)
    for check in checks:
        verdicts = _verdicts(check, manifests)
        # Assets downstream wait for this result of a blocking check, so it is given even where nothing was checked.
        if verdicts or check.blocking:
            yield dg.AssetCheckResult(**_outcome(check, _overall(check.name, verdicts)))


def partition_verdicts(
    context: dg.AssetExecutionContext, checks: Sequence[dg.AssetCheckSpec], manifests: Sequence[Manifest]
) -> Iterator[dg.AssetCheckEvaluation]:
    """To follow the materializations that they judge. A month with nothing to check has no verdict."""
    keys = [manifest.key for manifest in manifests if manifest.key and manifest.verdicts]
    if not (checks and keys):
        return
    targets = _latest_materializations(context, checks[0].asset_key, keys)
    for check in checks:
        for key, verdict in _verdicts(check, manifests).items():
            yield dg.AssetCheckEvaluation(
                **_outcome(check, verdict),
                blocking=check.blocking,
                partition=key,
                target_materialization_data=targets.get(key),
            )


def _verdicts(check: dg.AssetCheckSpec, manifests: Sequence[Manifest]) -> dict[str | None, Verdict]:
    measured = ((each.key, verdict) for each in manifests for verdict in each.verdicts if verdict.measured)
    return {key: verdict for key, verdict in measured if verdict.check == check.name}


def _overall(check: str, verdicts: dict[str | None, Verdict]) -> Verdict:
    if len(verdicts) == 1:
        return next(iter(verdicts.values()))
    if not verdicts:
        return Verdict(check, True, "Nothing to check at these cutoffs.")
    failed = [f"{key}: {verdict.message}" for key, verdict in verdicts.items() if not verdict.passed]
    if failed:
        return Verdict(check, False, f"Failed at {len(failed)} of {len(verdicts)} cutoffs. {failed[0]}")
    return Verdict(check, True, f"Passed at all {len(verdicts)} cutoffs.")


def _outcome(check: dg.AssetCheckSpec, verdict: Verdict) -> dict[str, Any]:
    """The message goes in the metadata, because the UI reads a description as Markdown."""
    return {
        "asset_key": check.asset_key,
        "check_name": check.name,
        "passed": bool(verdict.passed),
        "severity": dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        "metadata": metadata.of_verdict(verdict),
    }


def _latest_materializations(
    context: dg.AssetExecutionContext, asset: dg.AssetKey, keys: list[str]
) -> dict[str | None, Target]:
    found = context.instance.fetch_materializations(dg.AssetRecordsFilter(asset, asset_partitions=keys), len(keys))
    return {
        record.partition_key: Target(storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp)
        for record in reversed(found.records)
    }
