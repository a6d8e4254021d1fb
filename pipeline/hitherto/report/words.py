"""Figures, dates and metrics in words."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from hitherto.catalog.metrics import METRICS

ABSENT = "\N{EN DASH}"
SHARES = ("precision_at_k", "recall_at_k", "accuracy", "balanced_accuracy", "coverage")
MEANINGS = {
    "auc": "the chance that a real case is ranked above another row: 0.5 is a coin toss, and 1 is perfect",
    "log_loss": "a penalty for giving low odds to what then happened",
    "brier": "the mean squared gap between a predicted chance and the outcome",
    "integrated_brier": "the mean squared gap between a predicted curve and what happened, up to the horizon",
    "concordance": "the share of pairs put in the right order: 0.5 is a coin toss, and 1 is perfect",
    "rmse": "the usual size of a miss, in the outcome's own unit, with large misses counting more",
    "mae": "the mean size of a miss, in the outcome's own unit",
    "mase": "the mean miss, as a multiple of what repeating the last season missed by in the series' past",
}


def number(value: float | None) -> str:
    """Three or four significant digits, and never an exponent for an everyday size."""
    if value is None or not math.isfinite(value):
        return ABSENT
    size = abs(value)
    if size >= 1e15 or 0 < size < 1e-4:
        return f"{value:.2e}"
    return (
        f"{value:,.{0 if size >= 1000 or not size else 1 if size >= 100 else 2 if size >= 10 else 3 + (size < 0.1)}f}"
    )


def percent(share: float | None) -> str:
    if share is None or not math.isfinite(share):
        return ABSENT
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def score(metric: str, value: float | None) -> str:
    return percent(value) if metric.startswith(SHARES) else number(value)


def metric_name(metric: str) -> str:
    return METRICS[metric].words if metric in METRICS else metric.replace("_", " ")


def metric_meaning(metric: str) -> str:
    meaning = f"{capital(metric_name(metric))} is {MEANINGS[metric]}. " if metric in MEANINGS else ""
    return f"{meaning}{'Higher' if METRICS[metric].higher_is_better else 'Lower'} is better."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, longest: int) -> str:
    """Cut in the middle, since names often differ only at their end."""
    head = longest // 2
    return text if len(text) <= longest else f"{text[:head]}…{text[head + 1 - longest :]}"


def told_apart(names: Sequence[str], longest: int) -> list[str]:
    """Shortened, except for those that would then look like another."""
    short = {name: shortened(name, longest) for name in names}
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else name for name in names]


def listed(items: Sequence[str], most: int = 4) -> str:
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def month(key: str) -> str:
    return f"{date.fromisoformat(key[:10]):%b %Y}"


def months(keys: Sequence[str], cutoffs: Sequence[str]) -> str:
    """Neighbouring cutoffs as ranges: "Jan 2024 to Mar 2024 and Jun 2024"."""
    place = {key: index for index, key in enumerate(cutoffs)}
    runs: dict[int, list[str]] = {}
    for index, key in enumerate(sorted(set(keys))):
        runs.setdefault(place[key] - index, []).append(key)
    return listed([" to ".join(dict.fromkeys([month(run[0]), month(run[-1])])) for run in runs.values()])


def moment(time: datetime | str) -> str:
    """The day, with the time of day where it has one."""
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{time.day} {time:%b %Y}" + (f" {time:%H:%M}" if time.hour or time.minute else "")


def top(top_k: float) -> str:
    return f"top {top_k * 100:g}%" if top_k < 1 else f"top {top_k:,.0f}"
