"""Who gets a row at an instant."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.features.index import entities, rows_at
from hitherto.features.probe import Probe
from hitherto.history import History
from hitherto.spec.links import listing_tables
from hitherto.time.calendar import ALWAYS, NEVER, Instants

ROWS_AT_ONCE = 2_000_000


def population_at(history: History, points: list[pd.Timestamp]) -> pd.DataFrame:
    """The entity and `as_of` of each member at each point, in order of point and entity."""
    everyone, instants = entities(history), history.calendar.instants(points)
    parts = []
    for some in np.array_split(instants, 1 + len(instants) * len(everyone) // ROWS_AT_ONCE):
        rows = everyone.iloc[np.tile(np.arange(len(everyone)), len(some))]
        rows = rows.assign(as_of=history.calendar.stamps(np.repeat(some, len(everyone))))
        parts.append(rows[is_member(Probe(history, rows))])
    return pd.concat(parts, ignore_index=True).astype(dict.fromkeys(history.spec.entity, "str"))


def is_member(probe: Probe) -> NDArray[np.bool_]:
    population, now = probe.spec.population, probe.as_of
    if population is None:
        seen = [probe.between(table, None, ALWAYS, now).count() > 0 for table in listing_tables(probe.spec)]
        return np.any(seen, axis=0)

    begin = probe.edge(-population.within) if population.within else probe.start_of_time
    listed = probe.between(population.of, None, begin, now)
    member = listed.count() > 0
    if population.until:
        spells = (probe.between(population.of, None, ALWAYS, now) if population.within else listed).count()
        member &= _open_spells(probe, population.of, population.until, spells) > 0
    if population.where:
        matching = listed.but(where=population.where)
        member &= rows_at(matching.span.stream, matching.last()) == rows_at(listed.span.stream, listed.last())
    return member


def _open_spells(probe: Probe, table: str, until: str, begun: NDArray) -> NDArray:
    return begun - probe.between(f"{table}.{until}", None, ALWAYS, probe.as_of).count()


def spell_ends(history: History, rows: pd.DataFrame, seen: pd.Timestamp | int | None) -> Instants:
    """When each row's entity left the population, as known at `seen`, or `NEVER`. Going quiet is not leaving."""
    population, probe = history.spec.population, Probe(history, rows, NEVER if seen is None else seen)
    ends = np.full(len(rows), NEVER)
    if population and population.until:
        ends = probe.between(f"{population.of}.{population.until}", None, probe.as_of, NEVER).first_time()
        begun = probe.between(population.of, None, ALWAYS, probe.as_of).count()
        had_left = (begun > 0) & (_open_spells(probe, population.of, population.until, begun) <= 0)
        ends = np.where(had_left, probe.as_of, ends)
    if population and population.where:
        ends = np.minimum(ends, probe.between(population.of, ~population.where, probe.as_of, NEVER).first_time())
    return np.maximum(ends, probe.as_of)
