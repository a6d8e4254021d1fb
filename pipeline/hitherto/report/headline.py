"""The verdict in a sentence, the figures beside it, and what is wrong. All of it comes from `summary.json`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hitherto.catalog.metrics import METRICS
from hitherto.catalog.models import BASELINES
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
    return next((line for line in judged_scores(summary) if (line["model"], line["metric"]) == (model, metric)), None)


def judged_scores(summary: Summary) -> list[Mapping[str, Any]]:
    """Over the cutoffs that the verdict is on: those before any holdout, if there are some."""
    return (summary["holdout"] and summary["holdout"]["scores_before"]) or summary["scores"]


def rule_in_words(summary: Summary, name: str) -> str:
    """A rule as the verdict names it, by what it was at the latest fit."""
    chosen = [details["parameters"].get(name, {}).get("rule") for _, details in sorted(summary["details"].items())]
    if not chosen[-1]:
        return "the baseline" if name in BASELINES else name
    title = "the best simple rule" if name == "rule" else f'the rule "{name}"'
    return f"{title} ({'currently ' if len(set(chosen)) > 1 else ''}{chosen[-1]})"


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
    subject, holdout = f"The best model ({lately}{made_of})", summary["holdout"]
    before = " before the holdout" if holdout and holdout["scores_before"] else ""
    if versus := summary["verdict"]:
        sentence = f"{subject} {_finding(summary, versus, before)}"
    else:
        result = f"{'median ' * (best['cutoffs'] > 1)}{words.metric_name(metric)} {words.score(metric, best['median'])}"
        sentence = f"{subject} reached {result} over {words.counted(best['cutoffs'], 'cutoff')}{before}"
    if recall := spread(summary, "best", "recall_at_k"):
        sentence += f". Acting on its {_top(summary)} would have caught {words.percent(recall['median'])} of the cases"
        if precision := spread(summary, "best", "precision_at_k"):
            sentence += f", and {words.percent(precision['median'])} of those picked would have been cases"
    if holdout and holdout["verdict"]:
        sentence += f". On the holdout, it {_finding(summary, holdout['verdict'])}"
    if not any("rule" in found for found in summary["details"][max(summary["details"])]["parameters"].values()):
        sentence += ". Add `rule` to `models` to see whether one feature alone does as well"
    return sentence + "."


def _finding(summary: Summary, versus: Mapping[str, Any], when: str = "") -> str:
    """What the paired test says. Only a clear lead is called a win."""
    metric, rule = versus["metric"], rule_in_words(summary, versus["against"])
    own, other = (words.score(metric, versus[name]) for name in ("median", "against_median"))
    figures = f"{'median ' * (versus['cutoffs'] > 1)}{words.metric_name(metric)} {own} against {other}"
    figures += f", ahead at {versus['wins']} of {words.counted(versus['cutoffs'], 'cutoff')}{when}"
    if (versus["median"] - versus["against_median"]) * versus["difference"] < 0:
        figures += " (the test goes by the means, which are the other way round)"
    if versus["verdict"] == "better":
        return f"beat {rule}: {figures}"
    if versus["verdict"] == "worse":
        return f"did clearly worse than {rule}: {figures}"
    if (versus["difference"] > 0) != METRICS[metric].higher_is_better or not versus["difference"]:
        return f"adds nothing to {rule}: {figures}"
    if versus["p_value"] is None or versus["wins"] == versus["cutoffs"]:
        return f"has too few independent periods to be told from {rule}: {figures}"
    return f"is no clear gain on {rule}: {figures}, which could be luck"


def _score_tiles(summary: Summary) -> list[Tile]:
    metric, tiles = summary["metric"], []
    if best := spread(summary, "best", metric):
        quartiles = f"Median. Half of the cutoffs lay from {words.score(metric, best['p25'])} to "
        note = f"{quartiles}{words.score(metric, best['p75'])}" if best["cutoffs"] > 1 else "At one cutoff"
        tiles.append(Tile(words.capital(words.metric_name(metric)), words.score(metric, best["median"]), note))
    if versus := summary["verdict"]:
        note = (
            f"Without a model. The model was ahead at {versus['wins']} of {words.counted(versus['cutoffs'], 'cutoff')}"
        )
        label = "The baseline" if versus["against"] in BASELINES else "The strongest rule"
        tiles.append(Tile(label, words.score(metric, versus["against_median"]), note))
    notes = {
        "recall_at_k": (f"Caught in the {_top(summary)}", _worth_of_a_pick(summary)),
        "coverage": ("Inside the 80% band", "of actual values, at the median cutoff"),
        "concordance": ("Concordance", "0.5 is a coin toss, and 1 is perfect"),
        "accuracy": ("Accuracy", "of rows got the right class"),
        "mae": ("Mean miss", "in the outcome's own unit"),
    }
    for name, (label, note) in notes.items():
        if name != metric and (line := spread(summary, "best", name)):
            return [*tiles, Tile(label, words.score(name, line["median"]), note)]
    return tiles


def _worth_of_a_pick(summary: Summary) -> str:
    precision, lift = (spread(summary, "best", name) for name in ("precision_at_k", "lift_at_k"))
    if not precision or not lift:
        return "Recall"
    return f"Recall. Precision was {words.percent(precision['median'])}, {lift['median']:.1f} times a random pick's"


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
