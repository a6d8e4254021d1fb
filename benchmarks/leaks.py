"""The `overwritten_columns` check on seeded synthetic exports: its false alarms, its power and its time.

python benchmarks/leaks.py [SEEDS] [FIRST_SEED]
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from hitherto.checks.traces import findings

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from exports import EXPORTS, named_by, planted_in

SIZES = (300, 1000, 3000)

count, first = (int(word) for word in [*sys.argv[1:], *["30", "1000"][len(sys.argv) - 1 :]])
for name, make in EXPORTS.items():
    stopped, blamed, caught, seconds = 0, Counter(), Counter(), 0.0
    for size in SIZES:
        for seed in range(first, first + count):
            honest = make(np.random.default_rng([seed, size]), size, planted=False).history
            started = time.process_time()
            alarms = named_by(findings(honest))
            seconds += time.process_time() - started
            stopped += bool(alarms)
            blamed.update(alarms)
            if seed < first + max(count // 2, 1):
                planted = make(np.random.default_rng([seed, size]), size, planted=True).history
                caught.update((each, size) for each in named_by(findings(planted)))
    runs = count * len(SIZES)
    print(f"\n{name}: {stopped} of {runs} honest exports stopped {dict(blamed)}, {seconds / runs:.2f} CPU s each")
    for each in sorted(planted_in(planted.spec)):
        shares = (f"{caught[each, size] / max(count // 2, 1):5.0%} of {size}" for size in SIZES)
        print(f"  {each:36}", *shares)
