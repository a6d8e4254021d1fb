"""The leak checks, and the checks of data quality and drift, with their evidence."""

from collections import defaultdict

from hitherto.catalog.checks import CHECKS
from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, DataTable, Note, PageSection, Status
from hitherto.results import Results
from hitherto.store import Manifest
from hitherto.verdict import Verdict

LEAK_CHECKS = {name: check.claim for name, check in CHECKS.items() if check.leak}
UNMEASURED = Status("Not measured", "quiet")
MAX_WARNINGS = 200
MAX_TABLES = 7

Findings = dict[str, list[tuple[Manifest, Verdict]]]


def leaks(results: Results) -> PageSection:
    findings = _findings(results)
    rows = [[claim, *_outcome(findings[name])] for name, claim in LEAK_CHECKS.items()]
    lead = "A model that has seen the future looks better than it is. A cutoff that fails any of these is stopped."
    blocks: list[Block] = [DataTable("", "", ["Check", "Result", "Evidence"], rows)]
    if sources := results.on_trust["sources"]:
        caption = "No timestamp shows that these were always as they are now, and a check sees only strong traces."
        trusted = [[name, words.capital(why)] for name, why in sources.items()]
        blocks.append(DataTable("What rests on your word", caption, ["Table or column", "Why"], trusted))
    return PageSection("leaks", "Did it see the future?", lead, blocks)


def quality(results: Results) -> PageSection:
    left_out = {*LEAK_CHECKS, *([] if results.project_kind.spec.expect else ["expectations"])}
    findings = {name: found for name, found in _findings(results).items() if name not in left_out}
    rows = [[words.capital(name.replace("_", " ")), *_outcome(found)] for name, found in findings.items()]
    steady = Status("Passed", "good") if results.drift.passed else Status("Warning", "warning")
    rows.append(["Metric drift", steady if results.drift.measured else UNMEASURED, results.drift.message])
    blocks: list[Block] = [Note(note) for note in dict.fromkeys([*results.notes, *results.strays])]
    blocks += [
        Note(f'{words.counted(count, "row")} of "{table}" set aside, with reasons, in quarantine/{table}.csv.')
        for table, count in results.quarantined.items()
        if count
    ]
    blocks += [*_arrivals(results), *_outcomes(results), DataTable("Checks", "", ["Check", "Result", "Evidence"], rows)]
    blocks += [*_shifts(findings), *_warnings(findings)]
    lead = (
        "Each month's data against the months before, and each month's rows against those that its model learned from."
    )
    return PageSection("data", "Data quality and drift", lead, blocks)


def _findings(results: Results) -> Findings:
    findings: Findings = defaultdict(list)
    for manifest in sorted(results.manifests, key=lambda manifest: manifest.key or ""):
        for verdict in manifest.verdicts:
            findings[verdict.check].append((manifest, verdict))
    return findings


def _outcome(found: list[tuple[Manifest, Verdict]]) -> tuple[Status, str]:
    """How a check fared, and what it said at the latest cutoff that failed it, or else the latest that it measured."""
    if not found:
        return Status("Not run", "quiet"), "No cutoff has reached this check."
    if not any(verdict.measured for _, verdict in found):
        return UNMEASURED, found[-1][1].message
    found = [(manifest, verdict) for manifest, verdict in found if verdict.measured]
    failed = [(manifest, verdict) for manifest, verdict in found if not verdict.passed]
    manifest, verdict = (failed or [pair for pair in found if pair[1].evidence] or found)[-1]
    cutoffs, troubled = (len({manifest.key for manifest, _ in each}) for each in (found, failed))
    status = Status(f"Passed {cutoffs} of {cutoffs}", "good")
    if failed:
        label, tone = ("Failed", "bad") if verdict.blocking else ("Warned", "warning")
        status = Status(f"{label} at {troubled} of {cutoffs}", tone)
    return status, f"{words.month(str(manifest.key))}: {verdict.message}"


def _arrivals(results: Results) -> list[Chart]:
    """The first cutoff is left out: its partition holds everything that came before."""
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for manifest in results.manifests:
        if manifest.stage.startswith("clean/") and "rows" in manifest.metadata and manifest.key != results.cutoffs[0]:
            counts[manifest.stage.removeprefix("clean/")][str(manifest.key)] = manifest.metadata["rows"]
    busiest = sorted((name for name in counts if any(counts[name].values())), key=lambda n: -sum(counts[n].values()))
    traces = [
        charts.line(name, counts[name], counts[name].values(), colour)
        for name, colour in zip(busiest[:MAX_TABLES], (charts.ACCENT, *charts.SERIES), strict=False)
    ]
    figure = charts.figure(
        traces, charts.cutoff_axis(results.cutoffs), charts.axis(rangemode="tozero"), showlegend=True
    )
    return [Chart("Rows that arrived", "In the span before each cutoff.", figure, half=True)] if traces else []


def _outcomes(results: Results) -> list[Chart]:
    means = {
        str(manifest.key): manifest.metadata["mean"]
        for manifest in results.manifests
        if manifest.stage == "labels" and "mean" in manifest.metadata
    }
    # The mean of censored durations says how long rows have been watched, and little of the outcome.
    if not means or results.project_kind.is_censored:
        return []
    binary = results.target == "binary"
    y = charts.axis(rangemode="tozero", tickformat=".1~%") if binary else charts.axis()
    figure = charts.figure([charts.line("outcome", means, means.values())], charts.cutoff_axis(means), y)
    title = "How often it happened" if binary else "Mean outcome"
    return [Chart(title, "Among each cutoff's rows whose outcome is known.", figure, half=True)]


def _shifts(findings: Findings) -> list[DataTable]:
    if not (found := findings.get("feature_drift")) or not (shifts := found[-1][1].evidence.get("psi")):
        return []
    caption = "The population stability index against the training rows. Under 0.1 is small, and over 0.25 is large."
    rows = [[name, f"{shift:.3f}"] for name, shift in sorted(shifts.items(), key=lambda pair: -pair[1])]
    title = f"The features that had shifted most in {words.month(str(found[-1][0].key))}"
    return [DataTable(title, caption, ["Feature", "Shift"], rows, [1], folded=True)]


def _warnings(findings: Findings) -> list[DataTable]:
    failed = [pair for found in findings.values() for pair in found if not pair[1].passed]
    failed.sort(key=lambda pair: str(pair[0].key), reverse=True)
    rows = [
        [words.month(str(manifest.key)), manifest.stage, verdict.check, verdict.message]
        for manifest, verdict in failed[:MAX_WARNINGS]
    ]
    caption = f"The latest {len(rows)}. All are in summary.json." if len(failed) > len(rows) else ""
    columns = ["Cutoff", "Stage", "Check", "Evidence"]
    return [DataTable(f"Warnings and failures ({len(failed):,})", caption, columns, rows, folded=True)] if rows else []
