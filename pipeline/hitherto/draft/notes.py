"""What `init` prints: all that it left out or changed, and each guess that could let a backtest see the future."""

from collections.abc import Iterator

from hitherto.draft.found import FoundTable
from hitherto.draft.links import MATCHED
from hitherto.draft.question import Question
from hitherto.spec.base import as_list


def changes(tables: list[FoundTable]) -> Iterator[str]:
    for table in tables:
        for name, column in table.columns.items():
            if column.left_out:
                yield f"Left out {table.name}.{name}: it {column.comment.removesuffix('.')}."
            elif "missing" in column.settings:
                values = ", ".join(f'"{value}"' for value in as_list(column.settings["missing"]))
                yield f"Read {values} in {table.name}.{name} as no value."
    alike: dict[tuple[str, ...], list[str]] = {}
    for table in tables:
        alike.setdefault(tuple(table.columns), []).append(table.name)
    for names in alike.values():
        if len(names) > 1:
            yield (
                f"{', '.join(names)} have the same columns, and are drafted as separate tables. If they are parts of "
                "one, save them as files that differ only in a number (orders_1.csv, orders_2.csv), and draft again."
            )


def guesses_that_could_leak(tables: list[FoundTable], entity: list[str], question: Question) -> list[str]:
    guesses = [*question.guesses, *(guess for table in tables for guess in _guesses_of(table, entity))]
    if list(question.population) == ["of"]:
        guesses.append(
            f"Nothing in {question.population['of']} says who has left, so they stay in the population and flatter "
            "the backtest. If some leave, name the date or the table that says so as the population's `until`."
        )
    heading = "Check these guesses, since a wrong one would make the backtest look better than it is:"
    return [heading, *(f"- {guess}" for guess in guesses)] if guesses else []


def _guesses_of(table: FoundTable, entity: list[str]) -> Iterator[str]:
    columns = {name: table.columns[name] for name in table.declared}
    attributes = [
        name
        for name, column in columns.items()
        if name not in (*entity, table.settings.get("key"), *table.dates)
        and not {"known", "sensitive", "vouched"} & set(column.settings)
    ]
    is_list = table.lists(entity) or table.end or "duplicates" in table.settings
    if "static" in table.settings and not set(columns) <= set(entity):
        yield f"{table.name} has no date, so its rows are taken to have always been there, as they are now."
    elif attributes and is_list and "snapshots" not in table.settings:
        yield f"In {table.name}, these are taken never to change once a row is written: {', '.join(attributes)}."
    for name, column in columns.items():
        if column.settings.get("known") == "ahead":
            yield f"{table.name}.{name} is taken to be fixed when its row is written, and never moved."
        if column.comment == MATCHED:
            yield f'"{column.source_name}" in {table.name} is taken to be {name}, since it has the same values.'
