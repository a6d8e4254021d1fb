"""Backtests wake_toolbox.yaml with each family of features in turn, and prints what each adds.

python examples/wake_toolbox.py FOLDER
"""

import argparse
import os
from pathlib import Path

import pandas as pd
import yaml

import hitherto

FAMILIES = ("time", "name", "place", "inspector")
PROXIES = (
    "Names and places are proxies for protected traits: a name tells a cuisine and its owner's likely ethnicity, and\n"
    "a place tells a neighbourhood's income and race. What they add here is no reason to use them on people."
)


def errors(families: tuple[str, ...]) -> pd.Series:
    """The RMSE of `best` at each cutoff, from the restaurant's own history and these families."""
    spec = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    left_out = tuple(f"{family}_" for family in FAMILIES if family not in families)
    spec["features"] = {name: line for name, line in spec["features"].items() if not name.startswith(left_out)}
    if "inspector" not in families:
        spec["predict"]["given"].remove("inspector")
    metrics = hitherto.load(spec).backtest().metrics
    return metrics.query("model == 'best' and metric == 'rmse'").set_index("cutoff")["value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds inspections.csv.gz and restaurants.csv.gz")
    os.environ["WAKE_DATA"] = str(parser.parse_args().folder.resolve())

    plain = errors(())
    print(f"{'features':<14}{'RMSE':>7}{'change':>9}  better at\n{'history':<14}{plain.mean():7.3f}")
    for title, families in [*((family, (family,)) for family in FAMILIES), ("all four", FAMILIES)]:
        change = errors(families) - plain
        better = f"{(change < 0).sum()} of {len(change)} cutoffs"
        print(f"+ {title:<12}{(plain + change).mean():7.3f}{change.mean():+9.3f}  {better}", flush=True)
    print(f"\n{PROXIES}")


if __name__ == "__main__":
    main()
