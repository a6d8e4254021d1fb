"""The steps from sources to a drafted spec."""

import json
import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import yaml

from hitherto.clean import clean_tables
from hitherto.draft.answers import Answers, Ask, pick, settle
from hitherto.draft.found import FoundTable, identifier
from hitherto.draft.links import (
    entity_choices,
    is_linked,
    link_tables,
    name_bare_ids,
    name_single_series,
    skip_anonymous_rows,
)
from hitherto.draft.question import Question, choose_question, fitting_cutoffs
from hitherto.draft.schema import json_schema
from hitherto.draft.sources import PASSWORD_VARIABLE, read_sources
from hitherto.draft.text import SCHEMA_FILE, as_yaml
from hitherto.draft.timing import find_period, find_times, leave_out_later_values
from hitherto.draft.types import DayFirst, find_types
from hitherto.errors import InputError, suggest
from hitherto.history import History
from hitherto.sources.raw import RawTable
from hitherto.spec import Spec
from hitherto.spec.tables import DATES
from hitherto.time.calendar import Calendar
from hitherto.validate import read_spec

DATE_ORDERS = ["day-first", "month-first"]


@dataclass(frozen=True)
class Draft:
    text: str
    notes: list[str]
    """What the user should check, a line each."""


def write_draft(sources: list[str], path: Path, answers: Answers, ask: Ask | None) -> Draft:
    """Writes the draft, and beside it the JSON Schema that it names. No file is ever overwritten."""
    taken = f"{path}: this file exists, and init never overwrites one. Choose another name with --out."
    if path.exists():
        raise InputError(taken)
    draft = draft_spec(sources, path.absolute().parent.resolve(), answers, ask)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(draft.text)
        if not (schema := path.with_name(SCHEMA_FILE)).exists():
            schema.write_text(json.dumps(json_schema(), indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another place with --out.") from None
    return draft


def draft_spec(sources: list[str], folder: Path, answers: Answers, ask: Ask | None = None) -> Draft:
    """A commented spec for a YAML file in `folder`."""
    tables = read_sources(sources, folder, answers.encoding)
    zone = settle(answers.timezone, ask, "Which time zone are the dates in, such as Europe/Berlin?", "UTC", _zone)
    named = _names(answers.entity or "")
    day_first = _day_first(answers.dates, ask)
    for table in tables:
        find_types(table, named, Calendar(zone), day_first)
    if "id" not in named:
        name_bare_ids(tables)
    for table in tables:
        find_times(table)
    _refuse_without_dates(tables)
    if not answers.entity:
        name_single_series(tables)
    entity = _entity(tables, answers.entity) if answers.entity else _choose_entity(tables, ask)
    link_tables(tables, entity)
    unlinked = [table.name for table in tables if not is_linked(table, tables, entity)]
    tables = [table for table in tables if table.name not in unlinked]
    for table in tables:
        find_period(table, entity)
        leave_out_later_values(table, entity)
    anonymous = [note for table in tables for note in skip_anonymous_rows(table, entity)]
    question = choose_question(tables, entity, answers, ask)

    name = answers.name or re.sub(r"[^a-z0-9_]", "", question.predict["of"].partition(".")[0]) or "project"
    top = {"name": name, "timezone": zone, "entity": entity[0] if len(entity) == 1 else entity}
    spec = read_spec(yaml.safe_load(as_yaml(top, tables, question, {})))
    cutoffs, findings = _try_out(spec, tables)
    text = as_yaml(top, tables, question, cutoffs)
    notes = [question.words, *(f'Left out "{name}": nothing links it to {", ".join(entity)}.' for name in unlinked)]
    notes += [
        f"Left out {table.name}.{name}: it {column.comment}".removesuffix(".") + "."
        for table in tables
        for name, column in table.columns.items()
        if column.left_out
    ]
    notes += [
        f'Read "{column.settings["missing"]}" in {table.name}.{name} as no value.'
        for table in tables
        for name, column in table.columns.items()
        if "missing" in column.settings and not column.left_out
    ]
    notes += _doubts(tables, question)
    if PASSWORD_VARIABLE in text:
        notes.append(f"The password is not in the file. Export {PASSWORD_VARIABLE} before you run it.")
    return Draft(text, notes + anonymous + findings)


def _refuse_without_dates(tables: list[FoundTable]) -> None:
    if not any(table.time for table in tables):
        doubts = [
            f' "{column.source_name}" {column.comment.removesuffix(".")}.'
            for table in tables
            for column in table.columns.values()
            if column.left_out and column.type in DATES
        ]
        raise InputError(
            f"{', '.join(table.raw.parts[0].label for table in tables)}: no column says when a row happened."
            f"{''.join(doubts)} Give each row a date, such as 2024-01-31, in one column."
        )


def _doubts(tables: list[FoundTable], question: Question) -> list[str]:
    """What would make the backtest misleading, and only the user can put right."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for table in tables:
        alike.setdefault(tuple(table.columns), []).append(table.name)
    doubts = [
        f"{', '.join(names)} have the same columns, and are drafted as separate tables. If they are parts of one, "
        "save them as files that differ only in a number (orders_1.csv, orders_2.csv), and draft again."
        for names in alike.values()
        if len(names) > 1
    ]
    if list(question.population) == ["of"]:
        doubts.append(
            f"Nothing in {question.population['of']} says who has left, so they stay in the population and flatter "
            "the backtest. If some leave, name the date or the table that says so as the population's `until`."
        )
    return doubts


def _zone(text: str) -> str:
    """A zone's name in any case, or its city alone."""
    zones, wanted = sorted(available_timezones() | {"UTC"}), text.replace(" ", "_").lower()
    found = [zone for zone in zones if zone.lower() == wanted]
    found = found or [zone for zone in zones if zone.lower().endswith(f"/{wanted}")]
    if len(found) != 1:
        cities = {zone.rpartition("/")[2].lower(): zone for zone in zones}
        near = found or [cities[city] for city in get_close_matches(wanted.rpartition("/")[2], cities, n=1)]
        example = " or ".join(near) or "America/Chicago"
        raise InputError(f'--timezone: "{text}" is not a time zone. Write one like {example}.')
    return found[0]


def _names(text: str) -> list[str]:
    return [identifier(name) for name in text.split(",") if name.strip()]


def _entity(tables: list[FoundTable], text: str) -> list[str]:
    columns = dict.fromkeys(name for table in tables for name in table.columns)
    entity = _names(text) or [text]
    for name in entity:
        if name not in columns:
            raise InputError(f'--entity: no table has a column "{name}". {suggest(name, columns)}')
    return entity


def _choose_entity(tables: list[FoundTable], ask: Ask | None) -> list[str]:
    def described(name: str) -> str:
        holders = [table for table in tables if name in table.columns]
        return f"{max(table.values(name).nunique() for table in holders):,} in {', '.join(t.name for t in holders)}"

    menu = {name: described(name) for name in entity_choices(tables)}
    return pick(None, ask, "Whom or what is a prediction about?", menu, lambda text: _entity(tables, text))


def _day_first(order: str | None, ask: Ask | None) -> DayFirst:
    if order and order not in DATE_ORDERS:
        raise InputError(f'--dates: "{order}" is not an order. {suggest(order, DATE_ORDERS)}')

    def day_first(doubt: str) -> bool:
        nonlocal order
        if not order:
            if not ask:
                raise InputError(f"{doubt}, which can be read two ways. Add --dates day-first or --dates month-first.")
            order = ask(f"{doubt}. Which comes first?", DATE_ORDERS, DATE_ORDERS[0])
        return order == "day-first"

    return day_first


def _try_out(spec: Spec, tables: list[FoundTable]) -> tuple[dict[str, Any], list[str]]:
    """Cleanses the data as a run will. Gives the cutoffs that fit it, and what the run would say."""

    def declared(raw: RawTable) -> RawTable:
        names = spec.tables[raw.name].source_columns
        return replace(raw, frame=raw.frame[list(names.values())].set_axis(list(names), axis=1))

    try:
        cleaned = clean_tables(spec, {table.name: declared(table.raw) for table in tables})
        cutoffs = fitting_cutoffs(History(spec, {name: each.table for name, each in cleaned.items()}))
    except InputError as error:
        return {}, [f"A run will stop until this is put right: {error}"]
    notes = [note for each in cleaned.values() for note in each.notes]
    return cutoffs, notes if cutoffs else [*notes, "The outcomes span too few months for a backtest to say much."]
