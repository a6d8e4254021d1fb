"""Guessing what to predict, and cutoffs that fit the data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hitherto.draft.answers import Answers, Ask, settle
from hitherto.draft.found import FoundTable, identifier, says
from hitherto.draft.timing import OUTCOME_WORDS
from hitherto.errors import InputError, suggest
from hitherto.history import History
from hitherto.kinds import KINDS
from hitherto.spec.duration import NO_TIME, Duration
from hitherto.spec.links import clock_of
from hitherto.time.calendar import NEVER

AMOUNT_WORDS = "value|sales|sold|units|demand|quantity|qty|revenue|amount|count"
HORIZONS = ("1w", "2w", "1mo", "3mo")
DISTANCES = {"1h": 24, "1d": 14, "1w": 8, "1mo": 6, "3mo": 4, "1y": 2}
MOST_CUTOFFS = 36
MOST_SCORED = 12


@dataclass
class Question:
    words: str
    predict: dict[str, Any]
    population: dict[str, Any] = field(default_factory=dict)


def choose_question(tables: list[FoundTable], entity: list[str], answers: Answers, ask: Ask | None) -> Question:
    timed = [table for table in tables if table.time and set(entity) <= set(table.columns)]
    if not timed:
        raise InputError(
            f'init: no table has both "{", ".join(entity)}" and a date. Add one, or give another --entity.'
        )
    outcomes = _outcomes(timed, entity)
    of = settle(answers.predict, ask, "What should be predicted?", list(outcomes), next(iter(outcomes)))
    table, column = _named(timed, of)
    kind = answers.kind or outcomes.get(".".join(filter(None, (table.name, column))), "event")
    if kind not in KINDS:
        raise InputError(f'--kind: "{kind}" is not a kind. {suggest(kind, KINDS)}')
    if column:
        table.columns[column].left_out, table.columns[column].comment = False, "the outcome"
    of, who = f"{table.name}.{column}" if column else table.name, " and ".join(entity)
    if kind in ("event", "forecast") and (not column or column in table.dates):
        raise InputError(f"--predict: a question of kind {kind} is about a column's value. Name one as table.column.")
    if kind == "event":
        return Question(f"What will {column} be in each new row of {table.name}?", {"kind": kind, "of": of})
    if kind == "forecast":
        period = Duration.parse(table.settings.get("period", "1d"))
        count = (
            max(1, round(_duration(answers.horizon).days / period.days)) if answers.horizon else DISTANCES[str(period)]
        )
        words = f"What will {column} be for each {who}, up to {(period * count).words} ahead?"
        return Question(words, {"kind": kind, "of": of, "distances": [1, count]})
    return _forward(kind, table, column, entity, timed, answers, ask)


def _outcomes(tables: list[FoundTable], entity: list[str]) -> dict[str, str]:
    """What could be predicted, and the kind of each. The likeliest comes first."""
    ranked: list[tuple[float, int, str, str]] = []
    for table in tables:
        rows = len(table.raw.frame)
        recurs = not table.is_unique(entity[0])
        for name in table.dates:
            if name not in (table.time, table.settings.get("recorded")) and not table.columns[name].settings.get(
                "known"
            ):
                ranked.append((5 if name == table.end else 0, rows, f"{table.name}.{name}", "window"))
        for name in table.of_type("number", "flag"):
            if "period" in table.settings and table.columns[name].type == "number":
                ranked.append((3 + says(name, AMOUNT_WORDS) / 2, rows, f"{table.name}.{name}", "forecast"))
            else:
                ranked.append((4 if says(name, OUTCOME_WORDS) else 1, rows, f"{table.name}.{name}", "event"))
        ranked.append((2 if recurs else -1, rows, table.name, "window"))
    return {of: kind for _, _, of, kind in sorted(ranked, key=lambda each: each[:2], reverse=True)}


def _named(tables: list[FoundTable], text: str) -> tuple[FoundTable, str | None]:
    """`table`, `table.column`, or a column alone; in the draft's spelling or the source's."""
    names: dict[str, tuple[FoundTable, str | None]] = {table.name: (table, None) for table in tables}
    names |= {f"{table.name}.{name}": (table, name) for table in tables for name in table.columns}
    wanted = ".".join(map(identifier, text.split(".", 1)))
    found = [name for name in names if wanted in (name, name.partition(".")[2])]
    if not found:
        raise InputError(f'--predict: no dated table of the entity has "{text}". {suggest(wanted, names)}')
    if len(found) > 1 and wanted not in names:
        raise InputError(f'--predict: several tables have "{text}". Write {" or ".join(found)}.')
    return names[found[0]]


def _forward(
    kind: str,
    table: FoundTable,
    column: str | None,
    entity: list[str],
    tables: list[FoundTable],
    answers: Answers,
    ask: Ask | None,
) -> Question:
    """A question about what follows each cutoff."""
    times = table.values(str(table.time))
    if column in table.dates:
        waits = table.values(str(column)) - times
        population: dict[str, Any] = {"of": table.name, "until": column}
    else:
        waits = times.sort_values().groupby([table.values(name) for name in entity], observed=True).diff() * 4
        spells = [each for each in tables if each.end and each.values(entity[0]).nunique() > len(each.raw.frame) / 2]
        population = {"of": spells[0].name, "until": spells[0].end} if spells else {"of": table.name, "within": "12mo"}
    # Short enough that the outcome is still in doubt for many.
    typical = waits.median() / pd.Timedelta(days=1) if waits.count() else np.inf
    guess = [HORIZONS[0], *(each for each in HORIZONS if Duration.parse(each).days <= 0.6 * typical)][-1]
    horizon = _duration(settle(answers.horizon, ask, "How far ahead (30d, 3mo, 1y)?", [], guess))
    of, who = f"{table.name}.{column}" if column else table.name, " and ".join(entity)
    event = f"a date in {column}" if column in table.dates else f"a new row in {table.name}"
    predict = {"kind": kind, "of": of, "horizon": str(horizon)}
    if kind == "time_to_event":
        return Question(f"How many days until each {who} has {event}?", predict, population)
    if column in table.of_type("number", "flag"):
        words = f"What will {column} add up to for each {who} in the next {horizon.words}?"
        return Question(words, predict | {"agg": "sum"}, population)
    return Question(
        f"Which {who} will have {event} within the next {horizon.words}?", predict | {"agg": "any"}, population
    )


def _duration(text: str) -> Duration:
    try:
        return Duration.parse(text)
    except ValueError as error:
        raise InputError(f"--horizon: {error}") from None


def fitting_cutoffs(history: History) -> dict[str, str]:
    """Up to three years of cutoffs that have outcomes to learn from. The last third of the closed ones are scored."""
    spec, calendar = history.spec, history.calendar
    table = history.tables[spec.predict.table]
    times = table.last_instants.get(clock_of(spec, table.name, spec.predict.column) or "", table.at)
    horizon = getattr(spec.predict, "horizon", NO_TIME)
    step = max(1, (table.spec.period or NO_TIME).months) if spec.predict.kind == "forecast" else 1
    if spec.predict.kind == "forecast":
        horizon = (table.spec.period or Duration(1, "d")) * spec.predict.distances[1]
    if not (times < NEVER).any():
        return {}

    def month(time: pd.Timestamp) -> int:
        return (time.year * 12 + time.month - 1) // step * step

    # A low quantile, so that a few early strays do not add years of empty cutoffs.
    first = month(calendar.stamp(int(np.quantile(times[times < NEVER], 0.005, method="lower")))) + step
    closed = month(calendar.after(history.complete_until, -horizon))
    first = max(first, closed - (MOST_CUTOFFS - 1) * step)
    scored = min(MOST_SCORED, ((closed - first) // step + 1) // 3)
    if scored < 1:
        return {}
    months = {"start": first, "score_from": closed - (scored - 1) * step}
    cutoffs = {name: f"{number // 12:04}-{number % 12 + 1:02}" for name, number in months.items()}
    if step > 1:
        cutoffs["every"] = f"{step}mo"
    if spec.predict.kind != "forecast" and 0 < horizon.days < 28:
        cutoffs["points"] = "1w"
    return cutoffs
