"""Times `hitherto run` on synthetic orders: the smallest project, a rerun, one new month, and ten times the data.

python benchmarks/operations.py smallest [--events 1000]
python benchmarks/operations.py monthly [--events 1000000]
python benchmarks/operations.py scale [--events 100000000]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from processes import HITHERTO, Cost, cost_of

MONTHS = pd.date_range("2020-01-01", periods=62, freq="MS")
HISTORY = 60
EVENTS_AN_ENTITY = 100

SPEC: dict[str, Any] = {
    "name": "orders",
    "entity": "customer",
    "tables": {
        "orders": {
            "source": "orders/*.parquet",
            "time": "at",
            "columns": {"customer": "id", "at": "timestamp", "amount": "number", "items": "number"},
        }
    },
    "population": {"of": "orders"},
    "predict": {"kind": "window", "of": "orders", "agg": "any", "horizon": "1mo"},
}
# 48 cutoffs, of which the last 36 have models. Features and models are the defaults.
MONTHLY = SPEC | {"cutoffs": {"start": "2021-02", "score_from": "2022-02"}}
# 12 cutoffs of two features, and the default models at the last 3.
SMALLEST = SPEC | {
    "cutoffs": {"start": "2024-01", "score_from": "2024-10"},
    "features": {"order_count": {"of": "orders", "agg": "count", "window": ["30d", "365d"]}},
}
UNAVOIDABLE_IMPORTS = "import dagster, numba, pandas, pyarrow.parquet, sklearn.linear_model"
WINDOWS = ["30d", "90d", "365d"]
SUMMARIES = ["sum", "mean", "min", "max", "std"]
# 24 cutoffs of the 33 features of the feature benchmark, and the default models at the last 6.
SCALE = SPEC | {
    "cutoffs": {"start": "2023-02", "score_from": "2024-08"},
    "training": {"history": "6mo"},
    "features": {
        "order_count": {"of": "orders", "agg": "count", "window": WINDOWS},
        "amount": {"of": "orders.amount", "agg": SUMMARIES, "window": WINDOWS},
        "items": {"of": "orders.items", "agg": SUMMARIES, "window": WINDOWS},
    },
}


def write_months(folder: Path, events: int, months: range) -> None:
    """A file a month. Customers' activity is log-normal, and `events` is the total of five years."""
    activity = np.random.default_rng(0).lognormal(size=max(events // EVENTS_AN_ENTITY, 100))
    (folder / "orders").mkdir(parents=True, exist_ok=True)
    for month in months:
        random, count = np.random.default_rng(month + 1), events // HISTORY
        seconds = random.integers(0, (MONTHS[month + 1] - MONTHS[month]).total_seconds(), count)
        orders = {
            "customer": random.choice(len(activity), count, p=activity / activity.sum()),
            "at": MONTHS[month] + pd.to_timedelta(seconds, unit="s"),
            "amount": random.lognormal(3, 1, count).round(2),
            "items": random.integers(1, 10, count),
        }
        pd.DataFrame(orders).to_parquet(folder / "orders" / f"{MONTHS[month]:%Y-%m}.parquet")


def create(folder: Path, spec: dict[str, Any], events: int) -> Path:
    write_months(folder, events, range(HISTORY))
    path = folder / "orders.yaml"
    path.write_text(yaml.safe_dump(spec, sort_keys=False))
    return path


def run(spec: Path, title: str | None = None) -> Cost:
    cost = cost_of(HITHERTO, "run", spec)
    if title:
        print(f"{title:<24}{cost}", flush=True)
    return cost


def compile_kernels(folder: Path, spec: dict[str, Any]) -> None:
    """A small run first, so that Numba's one-off compilation is in none of the figures."""
    run(create(folder / "warm", spec | {"cutoffs": {"start": "2024-09", "score_from": "2025-01"}}, 20_000))


def smallest(folder: Path, events: int) -> None:
    compile_kernels(folder, SMALLEST)
    spec = create(folder / "smallest", SMALLEST, events)
    imports = cost_of(sys.executable, "-c", UNAVOIDABLE_IMPORTS)
    print(f"{'imports alone':<24}{imports}")
    full = run(spec, "full run")
    print(f"{'predict':<24}{cost_of(HITHERTO, 'predict', spec)}")
    features = SMALLEST["features"] | {"spend": {"of": "orders.amount", "agg": "sum", "window": "90d"}}
    spec.write_text(yaml.safe_dump(SMALLEST | {"features": features}, sort_keys=False))
    run(spec, "one more feature")
    print(f"the full run: {full.cpu_seconds / imports.cpu_seconds:.2f}x the CPU of its imports (goal: 1.5x)")


def monthly(folder: Path, events: int) -> None:
    compile_kernels(folder, MONTHLY)
    spec = create(folder / "monthly", MONTHLY, events)
    full, rerun = run(spec, "full run"), run(spec, "rerun")
    write_months(spec.parent, events, range(HISTORY, HISTORY + 1))
    new_month = run(spec, "one new month")
    for title, cost, goal in (("rerun", rerun, "under 5%, or 5 s"), ("one new month", new_month, "under 15%")):
        shares = f"{cost.seconds / full.seconds:.1%} of the time, {cost.cpu_seconds / full.cpu_seconds:.1%} of the CPU"
        print(f"{title}: {shares} of the full run (goal: {goal})")


def scale(folder: Path, events: int) -> None:
    compile_kernels(folder, SCALE)
    tenth, whole = (run(create(folder / str(size), SCALE, size), f"{size:,} events") for size in (events // 10, events))
    print(f"ten times the data: {whole.seconds / tenth.seconds:.1f}x the time (goal: at most 12x)")
    print(f"peak memory: {whole.peak_gb:.1f} GB (goal: 12 GB at 100,000,000 events)")


def main() -> None:
    workloads = {"smallest": (smallest, 1_000), "monthly": (monthly, 1_000_000), "scale": (scale, 100_000_000)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("--events", type=int, help="how many events; there is one entity for every hundred")
    arguments = parser.parse_args()
    workload, events = workloads[arguments.workload]
    with tempfile.TemporaryDirectory() as folder:
        workload(Path(folder), arguments.events or events)


if __name__ == "__main__":
    main()
