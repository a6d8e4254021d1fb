"""A feature's value as a statement, beside the typical one: "45 days since the latest order; typical is 12"."""

import ast
import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.features.describe import column_type, singular
from hitherto.spec import Spec
from hitherto.spec.features import Aggregate, Derived, Feature, Formula
from hitherto.spec.links import column_named

Unit = Literal["plain", "share", "points", "flag", "weekday", "month"]
SHARES = ("share", "attrition", "percentile", "position")
OPPOSITES = {
    "there are no ": "there are ",
    "there are ": "there are no ",
    " was ": " was not ",
    " is on a ": " is not on a ",
    " is within ": " is not within ",
}
LONGEST_TEXT = 40
TINY = 1e-4
FEWEST_DIGITS, MOST_DIGITS = 3, 7


@dataclass(frozen=True)
class Wording:
    description: str
    unit: Unit = "plain"
    operator: type[ast.operator] | None = None
    """What a formula does last."""
    is_summary: bool = False
    """Whether it is missing for want of rows to work it out from."""
    is_generated: bool = False
    """Whether the description is Hitherto's, so that its grammar is known."""

    def statement(self, value: Any, typical: Any = None) -> str:
        description = self.description.rstrip(".")
        if pd.isna(value):
            return self._missing(description)
        if description.startswith("whether ") and value in (0, 1):
            clause = description.removeprefix("whether ")
            return (clause if value else self._denied(clause)) + (", unlike most" if typical == 1 - value else "")
        own, usual = self._spelled_apart(value, typical)
        if self.operator is ast.Sub and " against " in description:
            subject, other = description.split(" against ", 1)
            own, usual = _side(own), _side(usual or "0")
            said = f"{subject} is {own or 'level with'} {other}"
        else:
            said = self._with_value(description, own, value)
        return f"{said}; typical is {usual}" if usual and usual != own else said

    def _with_value(self, description: str, own: str, value: Any) -> str:
        if isinstance(value, str | pd.Timestamp) or self.unit != "plain":
            return f"{description} is {own}"
        if self.operator is ast.Div and ", over " in description:
            subject, other = description.split(", over ", 1)
            return f"{subject}: {own} times {other}"
        if counted := re.match(r"(?:the )?number of (.+)", description, flags=re.IGNORECASE):
            return f"{'no' if own == '0' else own} {singular(counted[1]) if own == '1' else counted[1]}"
        if description.startswith(("days ", "years ")):
            return f"{own} {singular(description) if own == '1' else description}"
        return f"{description} is {own}"

    def _missing(self, description: str) -> str:
        if self.is_generated and (event := re.match(r"days (?:since|until) the (latest|first|next) (.+)", description)):
            return f"no {event[2]} {'to come' if event[1] == 'next' else 'on record'}"
        if description.startswith("whether "):
            return f"it is not known {description}"
        return f"too little data for: {description}" if self.is_summary else f"{description} is not known"

    def _denied(self, clause: str) -> str:
        for said, opposite in OPPOSITES.items() if self.is_generated else ():
            if said in clause:
                return clause.replace(said, opposite, 1)
        return f"{clause}: no"

    def _spelled_apart(self, value: Any, typical: Any) -> tuple[str, str | None]:
        """With as many digits as it takes to tell the two apart."""
        if typical is None:
            return self._spelled(value, FEWEST_DIGITS, 1), None
        # Beside values that are all tiny, a tiny one is more than rounding.
        scale = abs(typical) if isinstance(typical, float) and 1e-9 < abs(typical) < 1 else 1
        pairs = [
            (self._spelled(value, digits, scale), self._spelled(typical, digits, scale))
            for digits in range(FEWEST_DIGITS, MOST_DIGITS)
        ]
        return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])

    def _spelled(self, value: Any, digits: int, scale: float) -> str:
        if isinstance(value, str):
            return f'"{value[:LONGEST_TEXT]}..."' if len(value) > LONGEST_TEXT else f'"{value}"'
        if isinstance(value, pd.Timestamp):
            return f"{value:%Y-%m-%d}"
        if self.unit in ("share", "points"):
            size = number(round(100 * value, digits - 1), digits - 1)
            return f"{size}%" if self.unit == "share" else f"{size} points"
        if self.unit == "flag":
            return "yes" if value else "no"
        if self.unit == "weekday":
            return calendar.day_name[int(value) - 1]
        if self.unit == "month":
            return calendar.month_name[int(value)]
        return "almost 0" if 0 < abs(value) < TINY * min(100 * scale, 1) else number(value, digits)


def number(value: float, digits: int = FEWEST_DIGITS) -> str:
    """Never with an exponent. Four digits with no comma keep a year readable."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return np.format_float_positional(value + 0.0, digits, unique=False, fractional=False, trim="-")


def wordings(spec: Spec, features: Mapping[str, Feature], descriptions: Mapping[str, str]) -> dict[str, Wording]:
    """For each feature and given column that has a description."""
    found: dict[str, Wording] = {}
    for name, description in descriptions.items():
        feature = features.get(name)
        if feature is None:
            is_flag = name in spec.given and column_named(spec, str(spec.row_table), name).type == "flag"
            found[name] = Wording(description, "flag" if is_flag else "plain")
        elif isinstance(feature, Formula):
            found[name] = _of_formula(feature, description, found)
        elif isinstance(feature, Aggregate):
            is_summary = not AGGREGATIONS[feature.agg].reads_attribute
            found[name] = Wording(description, _unit(spec, feature), None, is_summary, not feature.description)
        else:
            names: dict[str, Unit] = {"weekday": "weekday", "month": "month"}
            unit = names.get(feature.derive, "plain") if isinstance(feature, Derived) else "plain"
            found[name] = Wording(description, unit, is_generated=not feature.description)
    return found


def _unit(spec: Spec, feature: Aggregate) -> Unit:
    gives, of_flag = AGGREGATIONS[feature.agg].gives, column_type(spec, feature) == "flag" and not feature.per
    if feature.agg in SHARES or (of_flag and feature.agg in ("mean", "ewm")):
        return "points" if feature.relative_to else "share"
    is_flag = gives == "flag" or feature.range or (of_flag and gives == "value" and not feature.relative_to)
    return "flag" if is_flag else "plain"


def _of_formula(feature: Formula, description: str, earlier: Mapping[str, Wording]) -> Wording:
    tree = feature.expr.tree
    if isinstance(tree, ast.Compare | ast.BoolOp):
        return Wording(description, "flag", is_summary=True)
    if not isinstance(tree, ast.BinOp):
        return Wording(description, is_summary=True)
    sides = [earlier.get(side.id) if isinstance(side, ast.Name) else None for side in (tree.left, tree.right)]
    if isinstance(tree.op, ast.Sub) and all(side and side.unit == "share" for side in sides):
        return Wording(description, "points", ast.Sub, is_summary=True)
    is_share = description.startswith("share of ")
    return Wording(description, "share" if is_share else "plain", type(tree.op), is_summary=True)


def _side(difference: str) -> str:
    """Its size and its side, as in "2 below". Nothing where there is no difference to speak of."""
    if difference in ("0", "almost 0", "0 points"):
        return ""
    return f"{difference[1:]} below" if difference.startswith("-") else f"{difference} above"
