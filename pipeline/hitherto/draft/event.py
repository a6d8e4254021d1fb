"""What a question about each new row needs, and no data can tell: when its outcome is known, and what comes before."""

from typing import Any

from hitherto.draft.answers import Answers, Ask, settle
from hitherto.draft.found import FoundTable, identifier
from hitherto.draft.links import shared_ids
from hitherto.errors import InputError, suggest
from hitherto.spec.duration import Duration

AT_ONCE = "at-once"
CAUTIOUS = "30d"
"""Too long a wait costs some accuracy. Too short a one would leak."""


def settle_known(table: FoundTable, label: str, answers: Answers, ask: Ask | None) -> str:
    """Says in the label's settings when it is known. Gives that in a sentence."""
    column = table.columns[label]
    later = column.settings.get("known") or table.end
    guess = later or (AT_ONCE if "recorded" in table.settings else CAUTIOUS)
    question = f"When is {label} known? A time after its row such as 12h, a date column, or {AT_ONCE}"
    known = settle(answers.known, ask, question, guess, lambda text: _known(table, text))
    column.settings.pop("known", None)
    if known == AT_ONCE:
        column.settings["vouched"], when = True, "as soon as its row is"
    else:
        column.settings["known"] = known
        when = f"when {known} has passed" if known in table.columns else f"{Duration.parse(known).words} after its row"
    column.comment = f"the outcome, taken to be known {when}"
    advice = "" if answers.known or ask else " That is a guess: give the truth with --known, or in the file."
    return f"{table.name}.{label} is taken to be known {when}.{advice}"


def _known(table: FoundTable, text: str) -> str:
    dates = [name for name in table.dates if name != table.time]
    if text == AT_ONCE:
        return text
    if identifier(text) in dates:
        return identifier(text)
    try:
        duration = Duration.parse(text)
    except ValueError as error:
        raise InputError(f"--known: {error} Or write {' or '.join([*dates, AT_ONCE])}.") from None
    return str(duration) if duration else AT_ONCE


def settle_given(
    table: FoundTable, label: str, tables: list[FoundTable], entity: list[str], answers: Answers, ask: Ask | None
) -> dict[str, Any]:
    """The `given` setting. The guess is the ids that lead to other tables, which say where or whose a row is."""
    choices = [
        name
        for name in table.of_type("id", "category", "number", "flag", "text")
        if name not in (label, *entity, table.settings.get("key"))
        and not {"known", "sensitive"} & set(table.columns[name].settings)
    ]
    if not choices and not answers.given:
        return {}
    links = {name for other in tables if other is not table for name in shared_ids(table, other)}
    guess = ", ".join(name for name in choices if name in links) or "none"

    def read(text: str) -> list[str]:
        names = [] if text == "none" else [identifier(name) for name in text.split(",") if name.strip()]
        for name in names:
            if name not in choices:
                raise InputError(f'--given: "{name}" cannot be known beforehand. {suggest(name, choices)}')
        return names

    question = f"Which of these are known before {label} is predicted? {', '.join(choices)}\nNames, or none"
    given = settle(answers.given, ask, question, guess, read)
    return {"given": given} if given else {}
