"""Times a roll-up beside a pandas group-by of the same synthetic receipt lines.

    python benchmarks/rollups.py [--lines 5000000] [--runs 5]

A group-by gives each basket as it ended. Hitherto gives it as it stood at every instant, so pandas also does that. They
take turns, the median run counts, and their baskets must agree. Cleaning the lines happens anyway, and is timed apart.
"""

import argparse
import statistics
import time

import numpy as np
import pandas as pd

import hitherto
from hitherto.features.rollups import history_of

LINES_A_BASKET = 10
BASKETS_A_HOUSEHOLD = 50
KEY = ["household", "basket"]
SPEC = {
    "name": "receipts",
    "entity": "household",
    "tables": {
        "lines": {"time": "at", "columns": {"household": "id", "basket": "id", "at": "timestamp", "price": "number"}},
        "baskets": {
            "rollup": {"of": "lines", "by": KEY},
            "columns": {
                "spend": {"of": "price", "agg": "sum"},
                "dearest": {"of": "price", "agg": "max"},
                "lines": {"agg": "count"},
            },
        },
    },
    "predict": {"kind": "window", "of": "baskets", "horizon": "1mo"},
}


def synthetic_lines(size, seconds_a_basket):
    """Five years of lines in order of time, as a till's export has them."""
    rng, baskets = np.random.default_rng(0), size // LINES_A_BASKET
    basket = rng.integers(baskets, size=size)
    seconds = np.sort(rng.integers(5 * 365 * 86_400, size=baskets))[basket] + rng.integers(seconds_a_basket, size=size)
    lines = {
        "household": rng.integers(baskets // BASKETS_A_HOUSEHOLD, size=baskets)[basket],
        "basket": basket + 3 * 10**10,
        "at": np.datetime64("2020-01-01", "us") + seconds * 10**6,
        "price": rng.lognormal(1, 1, size).round(2),
    }
    return pd.DataFrame(lines).sort_values("at", kind="stable", ignore_index=True)


def with_pandas(lines):
    columns = {"at": ("at", "min"), "spend": ("price", "sum"), "dearest": ("price", "max"), "lines": ("price", "size")}
    return lines.groupby(KEY, observed=True).agg(**columns)


def with_pandas_so_far(lines):
    """Each basket as it stood at each of its times, which is what Hitherto gives."""
    lines = lines if lines["at"].is_monotonic_increasing else lines.sort_values("at", kind="stable")
    groups = lines.groupby(KEY, observed=True)
    so_far = {"spend": groups["price"].cumsum(), "dearest": groups["price"].cummax(), "lines": groups.cumcount() + 1}
    until = groups["at"].shift(-1)
    return lines[KEY].assign(at=groups["at"].cummin(), known=lines["at"], until=until, **so_far)[until != lines["at"]]


def race(title, lines, runs):
    project, start = hitherto.load(SPEC, tables={"lines": lines}), time.perf_counter()
    cleaned = {name: each.table for name, each in project.cleaned.items()}
    cleaning = time.perf_counter() - start
    contenders = {
        "Hitherto": lambda: history_of(project.spec, cleaned),
        "pandas": lambda: with_pandas(lines),
        "pandas, every instant": lambda: with_pandas_so_far(lines),
    }

    baskets = contenders["Hitherto"]().tables["baskets"]
    ours = baskets.standing().frame.astype(dict.fromkeys(KEY, np.int64)).set_index(KEY).sort_index()
    pd.testing.assert_frame_equal(
        ours.assign(at=ours["at"].dt.tz_localize(None)), with_pandas(lines), check_dtype=False
    )
    assert len(with_pandas_so_far(lines)) == len(baskets)
    print(f"\n{title}: {len(lines):,} lines, {len(ours):,} baskets, {len(baskets):,} revisions. The outputs agree.")
    print(f"  {'cleaning':22}{cleaning:7.2f} s")

    seconds = {name: [] for name in contenders}
    for _ in range(runs):
        for name, contender in contenders.items():
            start = time.perf_counter(), time.process_time()
            contender()
            seconds[name].append((time.perf_counter() - start[0], time.process_time() - start[1]))
    for name, times in seconds.items():
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"  {name:22}{wall:7.2f} s  {cpu:7.2f} s of CPU", flush=True)


def main(lines=5_000_000, runs=5):
    race("a time for each basket", synthetic_lines(lines, 1), runs)
    race("a time for each basket, shuffled", synthetic_lines(lines, 1).sample(frac=1, random_state=0), runs)
    race("a time for each line", synthetic_lines(lines, 300), runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=5)
    main(**vars(parser.parse_args()))
