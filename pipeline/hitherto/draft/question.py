"""Guessing what to predict, and for whom."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hitherto.catalog.kinds import KINDS
from hitherto.draft.answers import Answers, Ask, pick, settle
from hitherto.draft.event import settle_given, settle_known
from hitherto.draft.found import FoundTable, identifier, says
from hitherto.draft.timing import OUTCOME_WORDS
from hitherto.errors import InputError, suggest
from hitherto.spec.duration import Duration

AMOUNT_WORDS = "sales|sold|units|demand|quantity|qty|revenue|amount|count"
EXIT_WORDS = "terminations?|resignations?|separations?|leavers|exits"
REPEATING_WORDS = "failures?|breakdowns?|incidents?|outages?"
MISHAP_WORDS = f"{EXIT_WORDS}|{REPEATING_WORDS}|cancellations?"
HORIZONS = ("1w", "2w", "1mo", "3mo")
DISTANCES = {"1h": 24, "1d": 14, "1w": 8, "1mo": 6, "3mo": 4, "1y": 2}
HOW_FAR = "How far ahead, such as 30d, 3mo or 1y?"


@dataclass
class Question:
    words: str
    predict: dict[str, Any]
    population: dict[str, Any] = field(default_factory=dict)
    guesses: list[str] = field(default_factory=list)
    """Those about the question that could leak, a sentence each."""

    @property
    def table(self) -> str:
        return self.predict["of"].partition(".")[0]

    def needs(self, table: FoundTable, column: str | None) -> bool:
        """Whether it cannot be asked without the column, or, given none, without the table."""
        if table.name not in (self.table, self.population.get("of"), self.population.get("until")):
            return False
        return column in (None, table.time, self.predict["of"].partition(".")[2], self.population.get("until"))

    def withhold(self, table: str, column: str) -> None:
        """Takes a column that may not reach a model off `given`."""
        if table == self.table and column in self.predict.get("given", ()):
            self.predict["given"].remove(column)


def choose_question(tables: list[FoundTable], entity: list[str], answers: Answers, ask: Ask | None) -> Question:
    timed = [table for table in tables if table.time and set(entity) <= set(table.columns)]
    if not timed:
        raise InputError(
            f'init: no table has both "{", ".join(entity)}" and a date. Add one, or give another --entity.'
        )
    outcomes = _outcomes(timed, entity)
    menu = {of: _meaning(*_named(timed, of), kind) for of, kind in outcomes.items()}
    table, column = pick(answers.predict, ask, "What should be predicted?", menu, lambda text: _named(timed, text))
    column = None if column == table.time else column  # A row's own time comes with the row.
    kind = answers.kind or outcomes.get(".".join(filter(None, (table.name, column))), "event")
    if kind not in KINDS:
        raise InputError(f'--kind: "{kind}" is not a kind. {suggest(kind, KINDS)}')
    if column:
        table.columns[column].left_out, table.columns[column].comment = False, "the outcome"
    if kind in ("event", "forecast") and (not column or column in table.dates):
        raise InputError(f"--predict: a question of kind {kind} is about a column's value. Name one as table.column.")
    if kind == "event":
        return _event(table, str(column), tables, entity, answers, ask)
    if kind == "forecast":
        for other in tables:
            if other is not table and "period" in other.settings:
                other.comments["period"] += ". If these are plans, say how early they are known: `ahead: 8w`"
        return _forecast(table, str(column), entity, answers, ask)
    return _forward(kind, table, column, entity, timed, answers, ask)


def _outcomes(tables: list[FoundTable], entity: list[str]) -> dict[str, str]:
    """What could be predicted, and the kind of each. The likeliest comes first."""
    ranked: list[tuple[float, int, str, str]] = []
    for table in tables:
        for name in table.dates:
            fixed = table.columns[name].settings.get("known") or name in table.births
            if name not in (table.time, *map(table.settings.get, ("recorded", "snapshots"))) and not fixed:
                rank = 5 + table.has_spells(entity[0]) if name == table.end else 0
                ranked.append((rank, table.rows, f"{table.name}.{name}", "window"))
        for name in table.of_type("number", "flag"):
            if (table.step or table.is_one_series) and table.columns[name].type == "number":
                ranked.append(
                    (3 + says(name, f"value|{AMOUNT_WORDS}") / 2, table.rows, f"{table.name}.{name}", "forecast")
                )
            else:
                ranked.append((4 if says(name, OUTCOME_WORDS) else 1, table.rows, f"{table.name}.{name}", "event"))
        rank = 4 if says(table.name, MISHAP_WORDS) else -1 if table.is_unique(entity[0]) else 2
        ranked.append((rank, table.rows, table.name, "window"))
    return {of: kind for _, _, of, kind in sorted(ranked, key=lambda each: each[:2], reverse=True)}


def _meaning(table: FoundTable, column: str | None, kind: str) -> str:
    if kind == "window":
        return "whether this date comes soon" if column else "whether a new row comes soon"
    return "its values in the next periods" if kind == "forecast" else "its value in each new row"


def _event(
    table: FoundTable, column: str, tables: list[FoundTable], entity: list[str], answers: Answers, ask: Ask | None
) -> Question:
    guesses = [settle_known(table, column, answers, ask)]
    given = settle_given(table, column, tables, entity, answers, ask)
    names = ", ".join(given.get("given", ["none"]))
    guesses.append(f"Of a row's own columns, these are taken to be known beforehand: {names}. Name them with --given.")
    predict = {"kind": "event", "of": f"{table.name}.{column}", **given}
    return Question(f"What will {column} be in each new row of {table.name}?", predict, guesses=guesses)


def _forecast(table: FoundTable, column: str, entity: list[str], answers: Answers, ask: Ask | None) -> Question:
    period = Duration.parse(table.step or table.settings.get("period", "1d"))
    horizon = settle(answers.horizon, ask, HOW_FAR, str(period * DISTANCES[str(period)]), _duration)
    count = max(1, round(horizon.days / period.days))
    predict: dict[str, Any] = {"kind": "forecast", "of": f"{table.name}.{column}", "distances": [1, count]}
    if "period" not in table.settings:
        predict["period"] = str(period)
    if not table.step or table.count_distinct(*entity, str(table.time)) < table.rows:
        predict["agg"] = "sum" if says(column, AMOUNT_WORDS) else "mean"
    verb = {"sum": "add up to", "mean": "average"}.get(predict.get("agg", ""), "be")
    whose = "" if table.is_one_series else f" for each {' and '.join(entity)}"
    words = f"What will {column} {verb}{whose}, up to {(period * count).words} ahead?"
    return Question(words, predict)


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
        population = _population(table, tables, entity)
    # Short enough that the outcome is still in doubt for many.
    typical = waits.median() / pd.Timedelta(days=1) if waits.count() else np.inf
    guess = [HORIZONS[0], *(each for each in HORIZONS if Duration.parse(each).days <= 0.6 * typical)][-1]
    horizon = settle(answers.horizon, ask, HOW_FAR, guess, _duration)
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


def _population(outcomes: FoundTable, tables: list[FoundTable], entity: list[str]) -> dict[str, Any]:
    """Those with an open spell, else those in the widest table: a list of failures has only machines that failed."""
    if spells := [table for table in tables if table.has_spells(entity[0])]:
        return {"of": spells[0].name, "until": spells[0].end}
    befalls_few = outcomes.is_unique(entity[0]) or says(outcomes.name, MISHAP_WORDS)
    lists = [outcomes, *(table for table in tables if befalls_few or not table.is_unique(entity[0]))]
    widest = max(lists, key=lambda table: (table.values(entity[0]).nunique(), table.rows))
    population = {"of": widest.name} if widest.is_unique(entity[0]) else {"of": widest.name, "within": "12mo"}
    exits = [table for table in tables if says(table.name, EXIT_WORDS) and table.is_mostly_unique(entity[0])]
    # What happens only once ends the chance of it, whatever its name.
    exits += [outcomes] if outcomes.is_unique(entity[0]) and not says(outcomes.name, REPEATING_WORDS) else []
    return population | next(({"until": table.name} for table in exits if table is not widest), {})


def _duration(text: str) -> Duration:
    try:
        duration = Duration.parse(text)
    except ValueError as error:
        raise InputError(f"--horizon: {error}") from None
    if not duration:
        raise InputError(f'--horizon: "{text}" is no time at all. Give a length above zero.')
    return duration
