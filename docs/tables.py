"""Rewrites the tables in the docs from the registries and the schema. Run it after changing either."""

import inspect
import json
import re
from collections.abc import Callable
from pathlib import Path

from settings_tables import settings_table

from hitherto.catalog.aggregations import AGGREGATIONS, ANYTHING, COLUMNS, Aggregation
from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS
from hitherto.catalog.options import options_of

PAGES = [Path(__file__).with_name(name) for name in ("features.md", "toolbox.md", "settings.md")]


def _row(name: str, takes: str, function: Callable, note: str = "") -> str:
    own = inspect.signature(function).parameters
    options = [_option(option) for option in options_of(function).values() if option.name in own]
    # Options that several entries share are explained once, under the table.
    options += [f"the {each.name} options" for each in own.values() if each.kind is each.VAR_KEYWORD]
    summary = " ".join(f"{function.__doc__} {note}".split())
    return f"| `{name}` | {takes} | {summary} | {', '.join(options)} |"


def _option(option: inspect.Parameter) -> str:
    if option.default is option.empty:
        return f"`{option.name}` (required)"
    return (
        f"`{option.name}`"
        if option.default is None
        else f"`{option.name}: {json.dumps(option.default).strip(chr(34))}`"
    )


def _aggregation(name: str, entry: Aggregation) -> str:
    types = ", ".join(sorted(each or "a table" for each in entry.takes))
    takes = {ANYTHING: "a table or any column", COLUMNS: "any column"}.get(entry.takes, types)
    words = entry.words.format("x", one="x", many="x", q="`q`", n="`n`")
    return f"| `{name}` | {takes} | {words} | {f'`{entry.needs}`' if entry.needs else ''} |"


def table(form: str, topic: str) -> str:
    rows = []
    if form == "agg":
        rows = [_aggregation(name, entry) for name, entry in AGGREGATIONS.items()]
        return "\n".join(["| `agg` | `of` x | gives | needs |", "|---|---|---|---|", *rows])
    if form == "encode":
        for name, encoder in ENCODERS.items():
            if encoder.topic == topic:
                note = "Keeps its inputs." * encoder.keep + f"Needs the `{encoder.extra}` extra." * bool(encoder.extra)
                rows.append(_row(name, ", ".join(encoder.takes), encoder.build, note))
    else:
        for name, derivation in DERIVATIONS.items():
            if derivation.topic == topic:
                roles = [role if at < derivation.least else f"({role})" for at, role in enumerate(derivation.takes)]
                rows.append(_row(name, ", ".join(roles), derivation.compute))
    return "\n".join([f"| `{form}` | `of` | gives | options |", "|---|---|---|---|", *rows])


def current(page: str) -> str:
    """The page with a fresh table under each marker such as `<!-- encode: numbers -->`."""

    def fresh(found: re.Match) -> str:
        marker, form, topic = found.groups()
        return f"{marker}{settings_table(topic, page) if form == 'settings' else table(form, topic)}\n"

    return re.sub(r"(<!-- (\w+): (\w+) -->\n)(?:\|.*\n)*", fresh, page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(current(path.read_text(encoding="utf-8")), encoding="utf-8")
