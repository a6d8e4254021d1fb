"""Writing a draft as commented YAML."""

from typing import Any

import yaml

from hitherto.draft.found import FoundTable
from hitherto.draft.question import Question

SCHEMA_FILE = "hitherto.schema.json"
_ORDER = (
    *("source", "table", "sheet", "encoding", "snapshots"),
    *("time", "period", "recorded", "static", "key", "duplicates", "where"),
)


def as_yaml(
    top: dict[str, Any], tables: list[FoundTable], rollups: dict[str, Any], question: Question, cutoffs: dict[str, str]
) -> str:
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        f"# {question.words}",
        "# Drafted by `hitherto init`. Check the guesses: `hitherto plan` shows what they lead to.",
        *(_line(0, key, value) for key, value in top.items()),
        "tables:",
    ]
    for table in tables:
        lines.append(f"  {_flow(table.name)}:")
        lines += [
            _line(4, key, table.settings[key], table.comments.get(key)) for key in _ORDER if key in table.settings
        ]
        lines.append("    columns:")
        for name, column in table.columns.items():
            settings = {"type": column.type} | ({} if name == column.source_name else {"from": column.source_name})
            settings |= column.settings
            line = _line(0, name, settings if len(settings) > 1 else column.type, column.comment)
            lines.append(f"      {'# ' if column.left_out else ''}{line}")
    for name, rollup in rollups.items():
        lines += [f"  {_flow(name)}:", _line(4, "rollup", rollup["rollup"], "a row for each group"), "    columns:"]
        lines += [_line(6, column, settings) for column, settings in rollup["columns"].items()]
    if question.population:
        lines.append(_line(0, "population", question.population, "who gets a prediction"))
    given = "`given: [...]` lists the row's own columns that are known beforehand"
    lines.append(_line(0, "predict", question.predict, given if question.predict["kind"] == "event" else None))
    if cutoffs:
        lines.append(_line(0, "cutoffs", cutoffs, "the backtest starts at score_from"))
    lines.append("# Features are derived from the columns above. To write your own, add `features:`.")
    return "\n".join(lines) + "\n"


def _line(indent: int, key: str, value: Any, comment: str | None = None) -> str:
    # A comment may quote the user's data, whose line breaks would end it.
    remark = "  # " + "".join(letter if letter.isprintable() else " " for letter in comment) if comment else ""
    return f"{' ' * indent}{_flow(key)}: {_flow(value)}{remark}"


class _OneLineDumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


_OneLineDumper.add_representer(str, _OneLineDumper.represent_text)


def _flow(value: Any) -> str:
    options: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "allow_unicode": True, "width": 2**30}
    return yaml.dump([value], Dumper=_OneLineDumper, **options).strip()[1:-1]
