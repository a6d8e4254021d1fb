"""What `act` found, in sentences that the report and the terminal share. Each reads the content of `summary.json`."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from hitherto.catalog.models import BASELINES
from hitherto.report import words
from hitherto.report.amounts import amount, points
from hitherto.spec.act import Act

Summary = Mapping[str, Any]
_LISTS = {"best": "the model's list", "rule": "the rule's list", "everyone": "everyone", "nobody": "nobody"}


def list_name(name: str) -> str:
    """The baseline gives everyone the same chance, so only their value orders its list."""
    return "a list by value alone" if name in BASELINES else _LISTS.get(name, f'the list of "{name}"')


def sentences(summary: Summary) -> list[str]:
    """The latest list, what such lists were worth in the backtest, and what acting on them did."""
    if not (found := summary.get("actions")):
        return []
    success = words.percent(summary["spec"]["act"].get("success", Act().success))
    lines = ["No row is worth the cost of acting at present."]
    if found["rows"]:
        control = f", and leave {found['control_rows']:,} alone as a control group" if found["control_rows"] else ""
        gain = amount(found["expected_gain"])
        lines = [f"Act on {words.counted(found['rows'], 'row')}, for an expected gain of {gain}{control}."]
    if found["worth"]:
        lines.append(_worth(found["worth"]))
    if lead := found["lead"]:
        lines.append(
            f"Its difference from {list_name(lead['against'])} "
            f"{'could be chance' if lead['low'] <= 0 <= lead['high'] else 'is clear'} "
            f"(95% interval {amount(lead['low'])} to {amount(lead['high'])})."
        )
    lines.append(f"Gains rest on your assumption that acting changes {success} of cases (act.success).")
    return [*lines, effect_in_words(found["effect"])] if found["effect"] else lines


def _worth(worth: list[dict[str, Any]]) -> str:
    gains: dict[str, list[float]] = {}
    for line in worth:
        gains.setdefault(line["list"], []).append(line["gain"])
    best = gains.pop("best")
    others = [f"{amount(fmean(own))} for {list_name(name)}" for name, own in gains.items()]
    return (
        f"In the backtest, such a list would have gained {amount(fmean(best))} at the average cutoff "
        f"(of {len(best):,}), against {words.listed(others, len(others))}."
    )


def effect_in_words(effect: Mapping[str, Any]) -> str:
    measured = (
        f"So far, {words.percent(effect['acted_rate'])} of the {effect['acted_rows']:,} rows to act on became cases, "
        f"and {words.percent(effect['control_rate'])} of the {effect['control_rows']:,} left alone: a difference of "
        f"{points(effect['difference'])} (95% interval {points(effect['low'])} to {points(effect['high'])})."
    )
    if effect["low"] <= 0 <= effect["high"]:
        return f"{measured} That could be chance, so acting has no measured effect yet."
    if effect["difference"] > 0:
        return f"{measured} Acting made cases more common."
    return f"{measured} Acting prevented about {words.percent(effect['success'])} of cases."
