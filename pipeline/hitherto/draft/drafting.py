"""The steps from sources to a drafted spec."""

import json
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from zoneinfo import available_timezones

from hitherto.draft.answers import Answers, Ask, pick, settle
from hitherto.draft.dates import DayFirst
from hitherto.draft.found import FoundTable, identifier
from hitherto.draft.groups import find_rollup
from hitherto.draft.links import (
    entity_choices,
    find_shared_ids,
    is_linked,
    link_tables,
    name_bare_ids,
    name_single_series,
)
from hitherto.draft.notes import changes, guesses_that_could_leak
from hitherto.draft.parts import leave_out_calendar_numbers
from hitherto.draft.question import choose_question
from hitherto.draft.rows import skip_rows_of_nobody
from hitherto.draft.schema import json_schema
from hitherto.draft.sources import PASSWORD_VARIABLE, read_sources
from hitherto.draft.text import SCHEMA_FILE
from hitherto.draft.timing import find_period, find_times, latest_date, leave_out_by_name
from hitherto.draft.trial import Trial
from hitherto.draft.types import find_types
from hitherto.errors import InputError, suggest
from hitherto.spec.columns import DATES
from hitherto.time.calendar import Calendar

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
    _find_types_and_times(tables, zone, answers, ask)
    if not answers.entity:
        name_single_series(tables)
    entity = _entity(tables, answers.entity) if answers.entity else _choose_entity(tables, ask)
    for table in tables:
        leave_out_calendar_numbers(table)
    link_tables(tables, entity)
    unlinked = [table.name for table in tables if not is_linked(table, tables, entity)]
    tables = [table for table in tables if table.name not in unlinked]
    for table in tables:
        find_period(table, entity)
        leave_out_by_name(table, entity)
    skipped = [note for table in tables for note in skip_rows_of_nobody(table, entity)]
    question = choose_question(tables, entity, answers, ask)

    name = answers.name or re.sub(r"[^a-z0-9_]", "", question.table) or "project"
    trial = Trial(
        {"name": name, "timezone": zone, "entity": entity[0] if len(entity) == 1 else entity}, tables, question
    )
    trial.run()
    for table in tables:
        trial.rollups |= find_rollup(table, entity, [*(each.name for each in tables), *trial.rollups])
    notes = [question.words, *(f'Left out "{name}": nothing links it to {", ".join(entity)}.' for name in unlinked)]
    notes += [*changes(tables), *skipped, *trial.notes, *guesses_that_could_leak(tables, entity, question)]
    if PASSWORD_VARIABLE in trial.text:
        notes.append(f"The password is not in the file. Export {PASSWORD_VARIABLE} before you run it.")
    return Draft(trial.text, notes)


def _find_types_and_times(tables: list[FoundTable], zone: str, answers: Answers, ask: Ask | None) -> None:
    named, day_first = _names(answers.entity or ""), _day_first(answers.dates, ask)
    for table in tables:
        find_types(table, named, Calendar(zone), day_first)
    if "id" not in named:
        name_bare_ids(tables)
    latest = latest_date(tables)
    for table in tables:
        find_times(table, latest)
    _refuse_without_dates(tables)
    find_shared_ids(tables)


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
