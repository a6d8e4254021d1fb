"""Attributes, dates and lists of members against what their entities did later, in any table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hitherto.checks.traces.agreement import MIN_EXAMPLES
from hitherto.checks.traces.finding import Finding, example_of, groupings, known_from, suspects, who
from hitherto.checks.traces.judge import MEMBERSHIP, Comparison
from hitherto.checks.traces.subjects import (
    MOSTLY,
    Source,
    codes_among,
    earliest,
    events_of,
    first_rows,
    is_list,
    joins,
    keys_of,
    sources,
)
from hitherto.features.keys import Keys
from hitherto.history import History
from hitherto.spec.features import Aggregate, Function
from hitherto.spec.links import entity_link, listing_tables
from hitherto.time.calendar import DAY, NEVER, Instants
from hitherto.time.table import Table

MAX_COMPARED = 20_000
# A list is often exported some time before the events are. These are shares of the events.
EXPORTED_EARLIER = (0.95, 0.8)


def by_other_tables(history: History, table: Table) -> Iterator[Finding]:
    for other in history.tables.values():
        for ours, theirs in joins(history, table.name, other.name):
            keys, their_keys = keys_of(history, table.name, ours), keys_of(history, other.name, theirs)
            if other.spec.rollup or (other is table and is_list(keys)):
                continue
            for source in (source for source in sources(other) if (source.times < NEVER).any()):
                yield from _attributes(history, table, keys, ours, source, their_keys)
                if other is not table:
                    yield from _latest_dates(history, table, keys, source, their_keys)
                    yield from _members(history, table, keys, ours, source, their_keys)


def _attributes(
    history: History, table: Table, keys: Keys, ours: list[str], source: Source, theirs: Keys
) -> Iterator[Finding]:
    """The columns that have one value for each key, as that key's first row shows them."""
    size, codes = len(keys.labels), codes_among(theirs, keys.labels)
    happened = source.times[source.times < NEVER]
    is_one_date = is_list(Keys(np.where(source.times < NEVER, codes, -1), keys.labels))
    earlier = [] if is_one_date else np.quantile(happened, EXPORTED_EARLIER, method="lower").tolist()
    steady = history.once(("steady", table.name, *ours), lambda: _steady_columns(table, keys))
    # A steady column beside itself, or beside another total, would seem to have been known all along.
    summed = [name for name in source.table.frame if source.table is not table or name not in steady]
    for hidden_with, group in suspects(history, table):
        columns = [name for name in group if name in steady and name not in ours]
        if not columns:
            continue
        known = table.revealed[hidden_with] if hidden_with else table.known
        rows = first_rows(keys.codes, known, size)
        born = np.where(rows >= 0, known[rows], NEVER)
        if table.spec.static and not hidden_with:
            shown = _shown(history, table, ours, keys.labels, without=source.table.name if is_one_date else None)
            shown = shown if is_one_date else np.minimum(shown, earliest(codes, source.times, size))
            born = np.where(shown < NEVER, shown, np.where(rows >= 0, happened.min() - 1, NEVER))
        for end in (source.end, *earlier):
            if sample := events_of(source, codes, born, end, summed):
                some, events = rows[sample[0]], sample[1]
                is_outcome = is_one_date and source.is_outcome(history)
                values = table.frame[columns].iloc[some]
                comparison = Comparison(values, events, end, groupings(table, some), is_outcome, is_outcome)
                for column, evidence in comparison.traces().items():
                    yield Finding(table.name, column, evidence, example_of(history, table, some, comparison, column))


def _latest_dates(history: History, table: Table, keys: Keys, source: Source, theirs: Keys) -> Iterator[Finding]:
    """A list's time, or a date that is hidden until it passes, that is really the date of the latest event so far.

    Once it has passed, it tells that no other will come. A date of leaving agrees with the latest event just as well,
    but those who are still active have none.
    """
    if not is_list(keys) or is_list(theirs):
        return
    size, happened = len(theirs.labels), source.times < NEVER
    end, born = source.end, earliest(theirs.codes, source.times, size)
    active = np.argsort(earliest(theirs.codes[happened], -source.times[happened], size))[:MIN_EXAMPLES]
    rows = first_rows(codes_among(keys, theirs.labels), table.known, size)
    for own in sources(table):
        column = own.clock or str(table.spec.time)
        if column not in table.frame or table.spec.columns[column].vouched or own.is_outcome(history):
            continue
        has_passed = np.append(own.times, NEVER)[rows] <= end + DAY
        dated = np.where(has_passed, born, NEVER)
        if has_passed[active].mean() >= MOSTLY and (sample := events_of(source, theirs.codes, dated, end, ())):
            some = rows[sample[0]]
            comparison = Comparison(table.frame[[column]].iloc[some], sample[1], end, [])
            for evidence in comparison.traces().values():
                yield Finding(table.name, column, evidence, example_of(history, table, some, comparison, column))


def _members(
    history: History, table: Table, keys: Keys, ours: list[str], source: Source, theirs: Keys
) -> Iterator[Finding]:
    """Whether an entity is in the table at all, where its row claims to date from the entity's beginning."""
    if any(table.spec.columns[name].vouched for name in ours if name in table.frame) or _is_unread(history, table):
        return
    labels = theirs.labels.union(_everyone(history, ours, table, theirs.labels), sort=False)
    codes = codes_among(theirs, labels)
    born = np.minimum(_shown(history, table, ours, labels, table.name), earliest(codes, source.times, len(labels)))
    listed = earliest(codes_among(keys, labels), table.known, len(labels))
    joined_later = (listed < NEVER) & (listed > born + DAY)
    if (listed < NEVER).all() or joined_later.sum() > (listed < NEVER).sum() / 2:
        return
    end = source.end
    if sample := events_of(source, codes, np.where(joined_later, NEVER, born), end, ()):
        is_member = listed[sample[0]] < NEVER
        is_exit = source.is_outcome(history) and np.bincount(sample[1].subject).max() == 1
        values = pd.DataFrame({MEMBERSHIP: np.where(is_member, 1.0, np.nan)})
        for evidence in Comparison(values, sample[1], end, [], is_exit, is_exit).traces().values():
            absent = labels[sample[0][~is_member][-1]]
            example = f"{np.mean(~is_member):.0%} are not in it, such as {' and '.join(ours)} {absent}"
            yield Finding(table.name, None, evidence, example)


def links_made_later(history: History, table: Table) -> Iterator[Finding]:
    """A static table that ties entities to things, such as campaigns, which began after those entities were seen."""
    link = entity_link(history.spec, table.name)
    if not table.spec.static or not link:
        return
    seen = known_from(history, table, None)
    has_many = not is_list(keys_of(history, table.name, list(link.values())))
    for parent in (each for each in history.tables.values() if not entity_link(history.spec, each.name)):
        # The dates of a static parent may mean anything, but a table of pairs has no other time to go by.
        clocks = [each for each in sources(parent) if (has_many if each.clock else True)][:1]
        for (target,), (column,) in joins(history, parent.name, table.name) if clocks else ():
            keys, date = keys_of(history, parent.name, [target]), clocks[0].clock or parent.spec.time
            began = np.append(earliest(keys.codes, clocks[0].times, len(keys.labels)), NEVER)
            began = began[codes_among(keys_of(history, table.name, [column]), keys.labels)]
            early = np.flatnonzero((began < NEVER) & (began > seen + DAY))
            if len(early) > (1 - MOSTLY) * len(table) and not table.spec.columns[column].vouched:
                row, when = early[0], history.calendar.stamp(began[early[0]])
                evidence = f"has no time, so it names rows of {parent.name} before they begin"
                example = f"{who(history, table, row)} has {column} {table.frame[column].iloc[row]}"
                example += f", whose {date} is {when:%Y-%m-%d}"
                yield Finding(table.name, None, evidence, example, timed_by=f"{parent.name}.{date}")


def _is_unread(history: History, table: Table) -> bool:
    """A static table of nothing but the entity gives no automatic feature, so it matters only where it is named."""
    spec = history.spec
    named = {line.of.partition(".")[0] for line in spec.features.values() if isinstance(line, Aggregate | Function)}
    is_bare = table.spec.static and table.spec.columns.keys() <= set(spec.entity)
    return is_bare and table.name not in (*named, *listing_tables(spec))


def _holders(history: History, table: Table, ours: list[str], without: str | None) -> Iterator[tuple[Table, Keys]]:
    """The timed tables that have these keys of `table`."""
    for other in history.tables.values():
        if other.name != without and not other.spec.static and not other.spec.ahead:
            for columns, theirs in joins(history, table.name, other.name):
                if columns == ours:
                    yield other, keys_of(history, other.name, theirs)


def _everyone(history: History, ours: list[str], table: Table, labels: pd.Index) -> pd.Index:
    for _, keys in _holders(history, table, ours, table.name):
        labels = labels.union(keys.labels, sort=False)
    return labels


def _shown(history: History, table: Table, ours: list[str], labels: pd.Index, without: str | None) -> Instants:
    """When a timed table first showed each of these keys."""
    shown = np.full(len(labels), NEVER)
    for other, keys in _holders(history, table, ours, without):
        shown = np.minimum(shown, earliest(codes_among(keys, labels), other.known, len(labels)))
    return shown


def _steady_columns(table: Table, keys: Keys) -> frozenset[str]:
    """Those that a key's first and last rows nearly always agree on. In a list, that is all of them."""
    position = np.arange(len(table))
    first, last = (first_rows(keys.codes, order, len(keys.labels)) for order in (position, -position))
    repeated = np.flatnonzero(first != last)[:MAX_COMPARED]
    if is_list(keys):
        return frozenset(table.frame)
    one, other = (table.frame.iloc[rows[repeated]].reset_index(drop=True) for rows in (first, last))
    agree = ((one == other) | (one.isna() & other.isna())).mean()
    return frozenset(agree.index[agree >= MOSTLY])
