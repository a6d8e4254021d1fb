"""How many cores a whole backtest keeps busy, and what that gains over one core. The machine must be idle.

python benchmarks/cores.py SHARED [police] [cdnow] [wake]
"""

import os
import sys
import tempfile
from pathlib import Path

from joblib import cpu_count
from processes import HITHERTO, cost_of

SPECS = ["police", "cdnow", "wake"]
RESULTS = ("features/*", "predictions/*", "predictions.csv", "metrics.csv")
GOAL_ON_TWO_CORES = 1.6


def run(spec, cores):
    os.environ["HITHERTO_CORES"] = str(cores)
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(HITHERTO, "run", spec, "--out", folder)
        paths = [path for pattern in RESULTS for path in Path(folder).glob(pattern)]
        return cost, {path.relative_to(folder): path.read_bytes() for path in paths}


def measure(spec, cores):
    # All cores go first, so that any compiling of kernels counts against them.
    (spread, results), (alone, expected) = run(spec, cores), run(spec, 1)
    if results != expected:
        sys.exit(f"{spec.stem}: the results on {cores} cores differ from those on one")
    busy, gain = spread.cpu_seconds / spread.seconds, alone.seconds / spread.seconds
    print(f"{f'{spec.stem}, 1 core':<24}{alone}")
    print(f"{f'{spec.stem}, {cores} cores':<24}{spread}")
    print(f"{busy:.2f} cores busy (goal: {GOAL_ON_TWO_CORES} of 2), and {gain:.2f}x as fast", flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:] or SPECS:
        measure(Path(sys.argv[1]) / "specs" / f"{name}.yaml", cpu_count())
