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


def lacks_partitions(context: dg.AssetExecutionContext) -> bool:
    """A run such as "Execute all" on the Checks tab names none. Dagster crashes on its results, but takes events."""
    named = context.has_partition_key or context.has_partition_key_range
    return context.assets_def.partitions_def is not None and not named


def run_verdict(
    context: dg.AssetExecutionContext, check: dg.AssetCheckKey, manifests: Sequence[Manifest]
) -> dg.AssetCheckResult | dg.AssetCheckEvaluation:
    """One result for the run as a whole, for which the assets downstream of a blocking check wait."""
    verdicts = {manifest.key: _verdict(check, manifest) for manifest in manifests}
    measured = {key: verdict for key, verdict in verdicts.items() if verdict.measured}
    failed = [f"{key}: {verdict.message}" for key, verdict in measured.items() if not verdict.passed]
    if len(verdicts) == 1 or not measured:
        overall = list(verdicts.values())[-1]
    elif failed:
        overall = Verdict(check.name, False, f"Failed at {len(failed)} of {len(measured)} cutoffs. {failed[0]}")
    else:
        overall = Verdict(
            check.name, True, f"Passed at {len(measured)} of {len(measured)} cutoffs with something to check."
        )
    if lacks_partitions(context):
        return dg.AssetCheckEvaluation(**_outcome(check, overall), blocking=overall.blocking)
    return dg.AssetCheckResult(**_outcome(check, overall))


def partition_verdicts(
    instance: dg.DagsterInstance, checks: Sequence[dg.AssetCheckKey], manifests: Sequence[Manifest]
) -> Iterator[dg.AssetCheckEvaluation]:
    """To follow the materializations that they judge.

    A month with nothing to check needs an evaluation too: without one the whole check reads "Skipped", or "Failed" if
    the run fails. Its evaluation points to no materialization, so Dagster draws it grey and does not count it.
    """
    if not (checks and manifests):
        return
    targets = _latest_materializations(instance, checks[0].asset_key, manifests)
    for check in checks:
        for manifest in manifests:
            verdict = _verdict(check, manifest)
            yield dg.AssetCheckEvaluation(
                **_outcome(check, verdict),
                blocking=verdict.blocking,
                partition=manifest.key,
                target_materialization_data=targets.get(manifest.key) if verdict.measured else None,
            )


def _verdict(check: dg.AssetCheckKey, manifest: Manifest) -> Verdict:
    given = (verdict for verdict in manifest.verdicts if verdict.check == check.name)
    return next(given, None) or Verdict.unmeasured(check.name, manifest.reason)


def _outcome(check: dg.AssetCheckKey, verdict: Verdict) -> dict[str, Any]:
    """The message goes in the metadata, because the UI reads a description as Markdown."""
    return {
        "asset_key": check.asset_key,
        "check_name": check.name,
        "passed": bool(verdict.passed),
        "severity": dg.AssetCheckSeverity.ERROR if verdict.blocking else dg.AssetCheckSeverity.WARN,
        "metadata": metadata.of_verdict(verdict),
    }


def _latest_materializations(
    instance: dg.DagsterInstance, asset: dg.AssetKey, manifests: Sequence[Manifest]
) -> dict[str | None, Target]:
    keys = [manifest.key for manifest in manifests if manifest.key]
    found = instance.fetch_materializations(dg.AssetRecordsFilter(asset, asset_partitions=keys or None), len(manifests))
    return {
        record.partition_key: Target(storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp)
        for record in reversed(found.records)
    }
