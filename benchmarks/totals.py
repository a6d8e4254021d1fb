"""WAPE at each level of `walmart`, over its last 39 weeks, for several ways to forecast totals.

    python benchmarks/totals.py SHARED PEERS_PYTHON

hierarchicalforecast is given Hitherto's own forecasts of the series, and of each level's sums taken alone.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from forecasts import load

import hitherto

START, KEYS, LEVELS = pd.Timestamp("2012-01-28"), ["store", "dept"], ["store", "dept", "all"]
RECENT_WEEKS = 13


def forecast(spec, tables, keys):
    """A line a series and a column a week."""
    made = hitherto.load(spec, tables).predict(at=str(START))
    return made.pivot(index=keys, columns="distance", values="prediction")


def forecast_sums(spec, series, level):
    sums = series.groupby([level, "time"], as_index=False)["value"].sum()
    table = spec["tables"]["series"] | {"columns": {level: "id", "time": "date", "value": "number"}}
    return forecast(spec | {"entity": level, "tables": {"series": table}}, {"series": sums}, level)


def last_year_times_growth(past, weeks):
    recent, before = past[:, -RECENT_WEEKS:].sum(axis=1), past[:, -52 - RECENT_WEEKS : -52].sum(axis=1)
    return past[:, -52 : weeks - 52] * np.divide(recent, before, out=np.ones(len(past)), where=before > 0)[:, None]


def by_peer(python, summing, base):
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder) / "base.npz", Path(folder) / "reconciled.npz"
        np.savez(given, summing=summing, base=base)
        subprocess.run([python, Path(__file__).parent / "peers" / "reconciliation.py", given, found], check=True)
        return {f"hierarchicalforecast, {method}": values for method, values in np.load(found).items()}


def main(shared, python):
    spec, tables = load(shared, "walmart")
    series, plain = tables["series"].assign(all="all"), forecast(spec, tables, KEYS)
    reconciled = forecast(spec | {"predict": spec["predict"] | {"totals": LEVELS}}, tables, KEYS)
    values = series.pivot(index=KEYS, columns="time", values="value").reindex(plain.index).fillna(0)
    past, actual = (values.loc[:, side].to_numpy() for side in (values.columns < START, values.columns >= START))

    names = plain.index.to_frame().assign(all="all")
    members = {level: pd.get_dummies(names[level], dtype=float).T for level in LEVELS}
    summing = {level: own.to_numpy() for level, own in members.items()} | {"series": np.eye(len(plain))}
    direct = [forecast_sums(spec, series, level).reindex(own.index).fillna(0) for level, own in members.items()]
    ways = {"Hitherto, with totals": reconciled.to_numpy(), "Hitherto's series, summed": plain.to_numpy()}
    ways |= by_peer(python, np.vstack(list(summing.values())), np.vstack([*direct, plain]))

    table = {}
    for level, matrix in summing.items():
        made = {way: matrix @ forecasts for way, forecasts in ways.items()}
        made["last year times recent growth"] = last_year_times_growth(matrix @ past, actual.shape[1])
        truth = matrix @ actual
        table[level] = {way: 100 * np.abs(own - truth).sum() / np.abs(truth).sum() for way, own in made.items()}
    print(pd.DataFrame(table).round(2).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
