"""The verdict in a sentence, the figures beside it, and what is wrong. All of it comes from `summary.json`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hitherto.report import words
from hitherto.spec.training import Training

Summary = Mapping[str, Any]
MAX_ALERTS = 6


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    note: str


@dataclass(frozen=True)
class Headline:
    sentence: str
    tiles: list[Tile]
    alerts: list[str]


def headline(summary: Summary) -> Headline:
    tiles = [*_score_tiles(summary), *_trust_tiles(summary), _check_tile(summary)]
    return Headline(_sentence(summary), tiles, _alerts(summary))


def without_trust(summary: Summary) -> str | None:
    """What the score comes to without the features that rest on the user's word."""
    trust, metric = summary["on_trust"], summary["metric"]
    if trust["score_without"] is None:
        return None
    return (
        f"Without what rests on your word ({words.listed(list(trust['sources']))}), the {words.metric_name(metric)} "
        f"for {words.month(trust['cutoff'])} is {words.score(metric, trust['score_without'])}, against "
        f"{words.score(metric, trust['score'])} with it."
    )


def blend_of(details: Mapping[str, Any]) -> dict[str, float]:
    """The models in `best` at one cutoff, the heaviest first."""
    return dict(sorted(((name, w) for name, w in details["blend"].items() if w > 0), key=lambda part: -part[1]))


def spread(summary: Summary, model: str, metric: str) -> Mapping[str, Any] | None:
    return next((line for line in summary["scores"] if (line["model"], line["metric"]) == (model, metric)), None)


def _against_baseline(summary: Summary) -> Mapping[str, Any] | None:
    return next((line for line in summary["comparison"] if (line["model"], line["role"]) == ("best", "baseline")), None)


def _top(summary: Summary) -> str:
    return words.top(summary["spec"].get("training", {}).get("top_k", Training().top_k))


def _sentence(summary: Summary) -> str:
    metric = summary["metric"]
    best = spread(summary, "best", metric)
    if best is None:
        if summary["latest_cutoff"]:
            return "There are predictions, but their outcomes cannot be scored yet, so how good they are is unknown."
        return "No cutoff has predictions, so there is no verdict."
    parts = list(blend_of(summary["details"][max(summary["details"])]))
    made_of = parts[0] if len(parts) == 1 else f"a blend of {words.listed(parts)}"
    lately = "currently " if len(summary["details"]) > 1 else ""
    median = "median " if best["cutoffs"] > 1 else ""
    result = f"{median}{words.metric_name(metric)} {words.score(metric, best['median'])}"
    sentence = f"The best model ({lately}{made_of}) "
    if (versus := _against_baseline(summary)) and (baseline := spread(summary, versus["against"], metric)):
        held_out = " before the holdout" if summary["spec"].get("training", {}).get("holdout") else ""
        sentence += (
            f"beat the baseline at {versus['wins']} of {words.counted(versus['cutoffs'], 'cutoff')}{held_out}, "
            f"with {result} against {words.score(metric, baseline['median'])}"
        )
        if versus["p_value"] is None:
            sentence += " (too few cutoffs to rule out luck)"
        elif versus["verdict"] != "better" and versus["wins"] == versus["cutoffs"]:
            sentence += " (too few independent periods to rule out luck)"
        elif versus["verdict"] != "better":
            sentence += ", which is " + ("clearly worse" if versus["verdict"] == "worse" else versus["verdict"])
    else:
        sentence += f"reached {result} over {words.counted(best['cutoffs'], 'cutoff')}"
    if recall := spread(summary, "best", "recall_at_k"):
        sentence += f"; acting on its {_top(summary)} would have caught {words.percent(recall['median'])} of the cases"
    return sentence + "."


def _score_tiles(summary: Summary) -> list[Tile]:
    metric, tiles = summary["metric"], []
    if best := spread(summary, "best", metric):
        quartiles = f"Median. Half of the cutoffs lay from {words.score(metric, best['p25'])} to "
        note = f"{quartiles}{words.score(metric, best['p75'])}" if best["cutoffs"] > 1 else "At one cutoff"
        tiles.append(Tile(words.capital(words.metric_name(metric)), words.score(metric, best["median"]), note))
    if versus := _against_baseline(summary):
        tiles.append(Tile("Ahead of the baseline", f"{versus['wins']} of {versus['cutoffs']}", "cutoffs compared"))
    lift = spread(summary, "best", "lift_at_k")
    notes = {
        "recall_at_k": (f"Caught in the {_top(summary)}", f"{lift['median']:.1f} times a random pick" if lift else ""),
        "coverage": ("Inside the 80% band", "of actual values, at the median cutoff"),
        "concordance": ("Concordance", "0.5 is a coin toss, and 1 is perfect"),
        "accuracy": ("Accuracy", "of rows got the right class"),
        "mae": ("Mean miss", "in the outcome's own unit"),
    }
    for name, (label, note) in notes.items():
        if name != metric and (line := spread(summary, "best", name)):
            return [*tiles, Tile(label, words.score(name, line["median"]), note)]
    return tiles


def _trust_tiles(summary: Summary) -> list[Tile]:
    trust, metric = summary["on_trust"], summary["metric"]
    if trust["score_without"] is None:
        return []
    note = f"Against {words.score(metric, trust['score'])} with it, for {words.month(trust['cutoff'])}"
    return [Tile("Without what rests on your word", words.score(metric, trust["score_without"]), note)]


def _check_tile(summary: Summary) -> Tile:
    run, failed = summary["checks"]["run"], summary["checks"]["failed"]
    blocking = sum(check["blocking"] for check in failed)
    value = f"{blocking:,} failed" if blocking else "None failed" if run else "None run"
    return Tile("Leak and data checks", value, f"{run:,} run, with {words.counted(len(failed) - blocking, 'warning')}")


def _alerts(summary: Summary) -> list[str]:
    cutoffs, alerts = summary["cutoffs"], []
    failures, causes = defaultdict(list), defaultdict(list)
    for check in summary["checks"]["failed"]:
        if check["blocking"]:
            failures[check["check"]].append(check)
    for name, checks in failures.items():
        when = words.months([check["cutoff"] for check in checks], cutoffs)
        alerts.append(f'The check "{name}" failed for {when}. {checks[0]["message"]}')
    for key, why in summary["missing"].items():
        # A blocked month repeats the whole message of the check that blocks it.
        causes["a check failed" if " failed a check" in why else why.rstrip(".")].append(key)
    alerts += [f"No predictions for {words.months(keys, cutoffs)}: {why}." for why, keys in causes.items()]
    if len(alerts) > MAX_ALERTS:
        alerts[MAX_ALERTS:] = [f"In all, there are no predictions for {words.months(summary['missing'], cutoffs)}."]
    if not summary["drift"]["passed"]:
        alerts.append(f"The latest score has slipped: {summary['drift']['message']}")
    return alerts
