"""Times as-of features beside hand-written Polars, pandas and DuckDB, on synthetic events.

    python benchmarks/features.py [--scale 0.1] [--runs 5]

Each contender starts from the same unsorted pandas frame and ends with 33 features for every row. They take turns,
the median run counts, and their outputs must agree.
"""

import argparse
import statistics
import time

import duckdb
import numpy as np
import pandas as pd
import polars as pl

import hitherto

ENTITIES = 50_000
DAYS = (30, 90, 365)
COLUMNS = ("amount", "size")
STATISTICS = ("sum", "mean", "min", "max", "std")
NAMES = [f"count_{days}d" for days in DAYS]
NAMES += [f"{column}_{statistic}_{days}d" for column in COLUMNS for statistic in STATISTICS for days in DAYS]
START = pd.Timestamp("2020-01-01")
CUTOFFS = pd.date_range("2022-01-01", periods=36, freq="MS", unit="us")
WINDOWS = [f"{days}d" for days in DAYS]
SPEC = {
    "name": "events",
    "entity": "id",
    "tables": {
        "events": {"time": "at", "columns": {"id": "id", "at": "timestamp", "amount": "number", "size": "number"}}
    },
    "predict": {"kind": "window", "of": "events", "horizon": "1mo"},
    "features": {"count": {"of": "events", "agg": "count", "window": WINDOWS}}
    | {column: {"of": f"events.{column}", "agg": list(STATISTICS), "window": WINDOWS} for column in COLUMNS},
}


def synthetic_events(size, entities, seed=0):
    """Five years of events, in no order, from entities whose activity is log-normal."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(size=entities)
    return pd.DataFrame(
        {
            "id": rng.choice(entities, size, p=activity / activity.sum()),
            "at": np.datetime64(START, "us") + rng.integers(5 * 365 * 86_400 * 10**6, size=size),
            "amount": rng.lognormal(3, 1, size).round(2),
            "size": rng.normal(10, 3, size),
        }
    )


def monthly_rows(entities):
    return pd.DataFrame({"id": np.tile(np.arange(entities), len(CUTOFFS)), "as_of": CUTOFFS.repeat(entities)})


def with_hitherto(events, rows):
    return hitherto.load(SPEC, tables={"events": events}).features(rows)


def polars_statistics(days):
    each = [getattr(pl.col(c), s)().alias(f"{c}_{s}_{days}d") for c in COLUMNS for s in STATISTICS]
    return [pl.len().alias(f"count_{days}d"), *each]


def polars_monthly(events, rows):
    events, parts = pl.from_pandas(events).sort("at"), []
    for (cutoff,), part in pl.from_pandas(rows).partition_by("as_of", as_dict=True).items():
        part = part.lazy()
        for days in DAYS:
            first, stop = (events["at"].search_sorted(at) for at in (cutoff - pd.Timedelta(days=days), cutoff))
            totals = events[first:stop].lazy().group_by("id").agg(polars_statistics(days))
            part = part.join(totals, on="id", how="left", maintain_order="left")
        parts.append(part)
    return pl.concat(pl.collect_all(parts))


def pandas_monthly(events, rows):
    events, parts = events.sort_values("at"), []
    for cutoff, part in rows.groupby("as_of"):
        for days in DAYS:
            first, stop = events["at"].searchsorted([cutoff - pd.Timedelta(days=days), cutoff])
            groups = events.iloc[first:stop].groupby("id")
            totals = groups[list(COLUMNS)].agg(STATISTICS)
            totals.columns = [f"{column}_{statistic}_{days}d" for column, statistic in totals]
            part = part.join(totals.assign(**{f"count_{days}d": groups.size()}), on="id")
        parts.append(part)
    return pd.concat(parts)


def sql_statistics(days, clause=""):
    each = [("count(at_)", "count")]
    each += [(f"{s.replace('std', 'stddev')}({c})", f"{c}_{s}") for c in COLUMNS for s in STATISTICS]
    return ", ".join(f"{call} {clause} AS {name}_{days}d" for call, name in each)


def duckdb_monthly(events, rows):
    database, parts = duckdb.connect(), []
    database.register("frame", events.rename(columns={"at": "at_"}))
    database.sql("CREATE TABLE events AS SELECT * FROM frame ORDER BY at_")
    joins = " ".join(
        f"""LEFT JOIN (
            SELECT id, {sql_statistics(days)} FROM events
            WHERE at_ < $cutoff AND at_ >= $cutoff - INTERVAL {days} DAY GROUP BY id
        ) USING (id)"""
        for days in DAYS
    )
    for cutoff, part in rows.groupby("as_of"):
        database.register("asked", part)
        parts.append(database.execute(f"SELECT * FROM asked {joins}", {"cutoff": cutoff}).df())
    return pd.concat(parts)


def polars_per_event(events, rows):
    events = pl.from_pandas(events).sort("id", "at").rename({"at": "as_of"}).lazy()
    parts = pl.collect_all(
        events.rolling("as_of", period=f"{days}d", closed="left", group_by="id").agg(polars_statistics(days))
        for days in DAYS
    )
    return pl.concat([parts[0], *(part.drop("id", "as_of") for part in parts[1:])], how="horizontal")


def duckdb_per_event(events, rows):
    database = duckdb.connect()
    database.register("events", events.rename(columns={"at": "at_"}))
    frame = "PARTITION BY id ORDER BY at_ RANGE BETWEEN INTERVAL {} DAY PRECEDING AND INTERVAL 1 MICROSECOND PRECEDING"
    columns = ", ".join(sql_statistics(days, f"OVER ({frame.format(days)})") for days in DAYS)
    return database.sql(f"SELECT id, at_ AS as_of, {columns} FROM events").df()


def comparable(result):
    frame = result.to_pandas() if isinstance(result, pl.DataFrame) else result
    frame = frame.sort_values(["as_of", "id"], ignore_index=True)[NAMES].astype(float)
    return frame.fillna({name: 0 for name in NAMES if name.startswith("count") or "_sum_" in name})


def race(title, contenders, events, rows, runs):
    ours = comparable(with_hitherto(events, rows))
    for name, contender in contenders.items():
        theirs = comparable(contender(events, rows))
        for column in NAMES:
            np.testing.assert_allclose(theirs[column], ours[column], 1e-6, 1e-6, err_msg=f"{name}: {column}")
    del ours, theirs
    seconds = {name: [] for name in ("Hitherto", *contenders)}
    for _ in range(runs):
        for name, contender in ({"Hitherto": with_hitherto} | contenders).items():
            start = time.perf_counter()
            result = contender(events, rows)
            seconds[name].append(time.perf_counter() - start)
            del result
    print(f"\n{title}: {len(events):,} events, {len(rows):,} rows. The outputs agree.")
    for name, times in seconds.items():
        median = statistics.median(times)
        print(f"  {name:10}{median:7.2f} s  {median / statistics.median(seconds['Hitherto']):5.1f}x", flush=True)


def main(scale=1.0, runs=5):
    entities = int(ENTITIES * scale)
    monthly = {"Polars": polars_monthly, "pandas": pandas_monthly, "DuckDB": duckdb_monthly}
    race("monthly", monthly, synthetic_events(100 * entities, entities), monthly_rows(entities), runs)
    events = synthetic_events(20 * entities, entities)
    rows = events[["id", "at"]].rename(columns={"at": "as_of"})
    race("per-event", {"Polars": polars_per_event, "DuckDB": duckdb_per_event}, events, rows, runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--runs", type=int, default=5)
    main(**vars(parser.parse_args()))
