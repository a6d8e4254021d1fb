"""How features scale on synthetic tables of awkward shapes: seconds and peak memory at 1x and 10x.

    python benchmarks/shapes.py [--events 100000]

Every event is a row at its own time, which is the most that can be asked of a table.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import hitherto
from features import SPEC, synthetic_events

TABLE = SPEC["tables"]["events"]
AMOUNT = {"of": "events.amount", "window": "90d"}


def with_columns(**columns):
    return TABLE | {"columns": TABLE["columns"] | columns}


def shaped(shape, size):
    """The events, their declaration and the features."""
    events, rng = synthetic_events(size, size // 20), np.random.default_rng(1)
    match shape:
        case "10 entities":
            events["id"] %= 10
        case "2 events an entity":
            events["id"] = rng.integers(size // 2, size=size)
        case "one entity has half":
            events.loc[::2, "id"] = 0
        case "text ids":
            events["id"] = "customer-" + events["id"].astype("str")
        case "revisions":
            events = events.iloc[rng.integers(size // 2, size=size)].rename_axis("key").reset_index()
            events["entered"] = events["at"] + pd.to_timedelta(rng.integers(86_400 * 60, size=size), "s")
            table = with_columns(key="id", entered="timestamp") | {"key": "key", "recorded": "entered"}
            return events, table, SPEC["features"]
        case "100 columns":
            wide = pd.DataFrame(rng.normal(size=(size, 100))).add_prefix("x")
            means = {name: {"of": f"events.{name}", "agg": "mean", "window": "90d"} for name in wide}
            return events.join(wide), with_columns(**dict.fromkeys(wide, "number")), means
        case "order statistics":
            return events, TABLE, {"x": AMOUNT | {"agg": ["median", "distinct", "mode", "entropy", "changes"]}}
        case "recency and trend":
            lines = {"x": AMOUNT | {"agg": ["last", "previous", "days_since", "mean_gap", "slope"]}}
            return events, TABLE, lines | {"y": AMOUNT | {"agg": "ewm", "half_life": "30d"}}
        case "groups and peers":
            lines = {
                "x": AMOUNT | {"agg": ["mean", "median"], "by": "team"},
                "y": AMOUNT | {"agg": "mean", "by": "everyone"},
            }
            lines |= {"z": {"of": "events.amount", "agg": "percentile", "among": "team"}}
            return events.assign(team=events["id"] % 50), with_columns(team="category"), lines
    return events, TABLE, SPEC["features"]


def measure(shape, size):
    for events, table, features in (shaped(shape, 1000), shaped(shape, size)):  # The first loads the kernels.
        rows, start = events[["id", "at"]].rename(columns={"at": "as_of"}), time.perf_counter()
        hitherto.load(SPEC | {"tables": {"events": table}, "features": features}, {"events": events}).features(rows)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


SHAPES = (
    *("20 events an entity", "10 entities", "2 events an entity", "one entity has half", "text ids", "revisions"),
    *("100 columns", "order statistics", "recency and trend", "groups and peers"),
)


def main(events=100_000):
    print(f"{'':22}{events:>20,}{10 * events:>20,}")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape in SHAPES:
            costs = [pool.submit(measure, shape, size).result() for size in (events, 10 * events)]
            print(f"{shape:22}{''.join(f'{seconds:10.2f} s{peak:5.1f} GB' for seconds, peak in costs)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    main(**vars(parser.parse_args()))
