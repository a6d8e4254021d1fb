"""Whole runs beside their peers, one after the other, in CPU seconds and accuracy.

python benchmarks/backtests.py SHARED PEERS_PYTHON [police] [cdnow] [tourism]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from accuracy import mase_of, measure
from processes import cost_of
from sklearn.metrics import roc_auc_score

PEERS = {"police": "featuretools_backtest.py", "cdnow": "featuretools_backtest.py", "tourism": "autoets.py"}


def race(shared, python, name):
    ours, _ = measure(shared, name)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "predictions.csv"
        theirs = cost_of(python, Path(__file__).parent / "peers" / PEERS[name], shared / "data", name, out)
        scored = pd.read_csv(out)
    if name == "tourism":
        score = f"MASE {mase_of(scored, shared / 'data' / name / 'series.csv.gz', 12):.4f}"
    else:
        aucs = scored.groupby(["model", "time"]).apply(lambda rows: roc_auc_score(rows["label"], rows["prediction"]))
        score = "  ".join(f"{model} AUC {auc:.4f}" for model, auc in aucs.groupby("model").mean().items())
    print(f"{'  its peer':18}{theirs}  {score}  {theirs.cpu_seconds / ours.cpu_seconds:.1f}x the CPU", flush=True)


if __name__ == "__main__":
    for name in sys.argv[3:] or PEERS:
        race(Path(sys.argv[1]).resolve(), sys.argv[2], name)
