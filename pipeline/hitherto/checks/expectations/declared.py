"""The user's own `expect:` list."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hitherto.checks.expectations.gx import Finding, expectation, validate
from hitherto.clean.spellings import respell
from hitherto.errors import InputError
from hitherto.history import History
from hitherto.kinds import kind_of
from hitherto.spec.columns import Column
from hitherto.spec.quality import Expectation
from hitherto.time.calendar import ALWAYS
from hitherto.time.table import Table
from hitherto.verdict import Verdict


def declared_verdicts(
    history: History, name: str, cutoffs: Sequence[pd.Timestamp]
) -> dict[pd.Timestamp, list[Verdict]]:
    """`expectations`, and `soft_expectations` where the table has lines that only warn."""
    by_check: dict[str, dict[str, Expectation]] = {"expectations": {}}
    for index, line in enumerate(history.spec.expect):
        if line.table == name:
            by_check.setdefault(line.check, {})[f"expect.{index}"] = line
    verdicts = [_verdicts(history, name, cutoffs, check, lines) for check, lines in by_check.items()]
    return {cutoff: [each[cutoff] for each in verdicts] for cutoff in cutoffs}


def _verdicts(
    history: History, name: str, cutoffs: Sequence[pd.Timestamp], check: str, lines: dict[str, Expectation]
) -> dict[pd.Timestamp, Verdict]:
    if not lines:
        return dict.fromkeys(cutoffs, Verdict.unmeasured(check, f'`expect` lists nothing that blocks "{name}".'))
    columns = history.tables[name].spec.columns
    built = {place: expectation(line.that, _arguments(line, columns, place), place) for place, line in lines.items()}
    table, calendar, first = history.tables[name], history.calendar, kind_of(history).cutoffs[0]
    verdicts = {}
    for cutoff in cutoffs:
        end = calendar.instant(cutoff)
        start = ALWAYS if table.spec.static else calendar.instant(calendar.after(cutoff, -history.spec.cutoffs.every))
        by_rows: dict[tuple[int, tuple[str, ...]], list[str]] = {}
        for place, line in lines.items():
            # No value escapes a rule about each value: the first cutoff answers for all that came before it.
            since = ALWAYS if cutoff == first and hasattr(built[place], "mostly") else start
            hidden = tuple(column for column in line.columns if column in table.revealed)
            by_rows.setdefault((since, hidden), []).append(place)
        failures = []
        for (since, hidden), places in by_rows.items():
            rows = _arrivals(table, hidden, since, end)
            judged = [place for place in places if len(rows) or not lines[place].columns]
            findings = validate(rows, [built[place] for place in judged]) if judged else []
            failures += [
                _explain(place, lines[place], finding, len(rows))
                for place, finding in zip(judged, findings, strict=True)
                if not finding.success
            ]
        message = " ".join(failures) or f'Every expectation of "{name}" holds ({len(lines)}).'
        evidence = {"expectations": len(lines), "failed": len(failures)}
        verdicts[cutoff] = Verdict(check, not failures, message, evidence=evidence)
    return verdicts


def _arguments(line: Expectation, columns: dict[str, Column], place: str) -> dict[str, Any]:
    """With listed values spelled as their column's are: YAML reads the id 7 as a number, and the column holds text."""

    def spelled(value: Any, key: str) -> Any:
        column = columns.get(str(line.arguments.get(key)))
        if value is None or not column or column.type not in ("id", "category", "text"):
            return value
        if isinstance(value, bool):
            raise InputError(f"{place}: YAML reads an unquoted yes, no, true or false as {value}. Put it in quotes.")
        return respell([str(value)], column)[0]

    arguments = line.arguments
    if isinstance(values := arguments.get("value_set"), list):
        arguments["value_set"] = [spelled(value, "column") for value in values]
    pairs = arguments.get("value_pairs_set")
    if isinstance(pairs, list) and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        arguments["value_pairs_set"] = [(spelled(a, "column_A"), spelled(b, "column_B")) for a, b in pairs]
    return arguments


def _arrivals(table: Table, hidden: tuple[str, ...], start: int, end: int) -> pd.DataFrame:
    """The rows whose values, the `hidden` ones too, became known in [start, end), as they stood at the end."""
    known = np.maximum.reduce([table.known, *(table.revealed[column] for column in hidden)])
    rows = table.take(np.flatnonzero((known >= start) & (known < end))).visible(end).reset_index(drop=True)
    # Plain text and times without a zone, which is how the YAML file writes what they are compared with.
    times = {name: rows[name].dt.tz_localize(None) for name in rows.select_dtypes("datetimetz")}
    return rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str")).assign(**times)


def _explain(place: str, line: Expectation, finding: Finding, rows: int) -> str:
    if finding.error:
        raise InputError(f"{place}: {line.that} cannot be judged: {finding.error}. Check the columns' types.")
    result: dict[str, Any] = finding.result
    if result.get("unexpected_count"):
        examples = ", ".join(dict.fromkeys(str(value)[:40] for value in result.get("partial_unexpected_list", [])[:5]))
        seen = f"{result['unexpected_count']:,} of {rows:,} rows break it, such as {examples}"
    else:
        seen = f"found {str(result.get('observed_value'))[:200]}"
    arguments = ", ".join(f"{key}: {value}" for key, value in line.arguments.items())
    return f'{place} fails on "{line.table}" ({line.that}, {arguments[:200]}): {seen}.'
