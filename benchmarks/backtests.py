"""Whole runs beside their peers, one after the other, in CPU seconds and accuracy.

python benchmarks/backtests.py SHARED PEERS_PYTHON [police] [cdnow] [tourism] [m4_hourly]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from accuracy import SEASONS, mase_of, measure
from processes import cost_of
from sklearn.metrics import roc_auc_score

PEERS = {
    "police": ["featuretools_backtest"],
    "cdnow": ["featuretools_backtest"],
    "tourism": ["autoets", "mlforecast_lightgbm"],
    "m4_hourly": ["mlforecast_lightgbm"],
}


def score_of(scored, shared, name):
    if name in SEASONS:
        return f"MASE {mase_of(scored, shared / 'data', name):.4f}"
    aucs = scored.groupby(["model", "time"]).apply(lambda rows: roc_auc_score(rows["label"], rows["prediction"]))
    return "  ".join(f"{model} AUC {auc:.4f}" for model, auc in aucs.groupby("model").mean().items())


def race(shared, python, name):
    ours, _ = measure(shared, name)
    for peer in PEERS[name]:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder) / "predictions.csv"
            theirs = cost_of(python, Path(__file__).parent / "peers" / f"{peer}.py", shared / "data", name, out)
            score = score_of(pd.read_csv(out), shared, name)
        ratio = theirs.cpu_seconds / ours.cpu_seconds
        print(f"{'  a peer':18}{theirs}  {score}  {ratio:.2f}x the CPU ({peer})", flush=True)


if __name__ == "__main__":
    for name in sys.argv[3:] or PEERS:
        race(Path(sys.argv[1]).resolve(), sys.argv[2], name)
