"""Runs every benchmark in turn. `make bench` calls it with the Python of the peers' environment.

HITHERTO_SHARED is the folder that holds the public data/ and specs/. Without it, only the synthetic workloads run.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
shared = Path(os.environ.get("HITHERTO_SHARED", HERE.parents[1] / "shared"))

scripts = [["features.py"], ["rollups.py"], ["shapes.py"], ["toolbox.py"]]
scripts += [["operations.py", "smallest"], ["operations.py", "monthly"], ["operations.py", "scale"]]
scripts.append(["leaks.py"])
if (shared / "data").is_dir():
    scripts += [["coverage_alarms.py", shared], ["accuracy.py", shared], ["backtests.py", shared, sys.argv[1]]]
    scripts.append(["cores.py", shared])
    scripts += [["forecasts.py", shared], ["totals.py", shared, sys.argv[1]]]
else:
    print("The public data is absent, so the scripts that read it are skipped. Set HITHERTO_SHARED.")
for script, *arguments in scripts:
    print(f"\n== {script}", flush=True)
    subprocess.run([sys.executable, HERE / script, *arguments], check=True)
