"""Makes an archive of a synthetic project, with all that a released Hitherto stored when it ran for two months.

Run it with that release installed: `python make.py version-1.tar.xz`. An archive is never made again by a later one.
"""

import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

SPEC = """\
name: shop
entity: customer
tables:
  orders:
    source: orders.csv
    time: day
    columns: {customer: id, day: date, amount: number}
predict: {kind: window, of: orders, horizon: 1mo}
cutoffs: {start: 2024-02, score_from: 2024-04}
features:
  bought: {of: orders, agg: count, window: 90d}
models: [baseline, linear]
deliver: {url: "sqlite:///delivered.db", table: scores}
"""


def synthetic_orders() -> pd.DataFrame:
    random, habits = np.random.default_rng(0), np.linspace(0.1, 2, 100) ** 2
    customers = random.choice([f"c{number:03}" for number in range(100)], 1200, p=habits / habits.sum())
    days = np.sort(np.resize(pd.date_range("2023-11-01", "2024-06-14"), 1200))
    return pd.DataFrame({"customer": customers, "day": days, "amount": random.integers(1, 50, 1200)})


def forget_folder(database: Path, folder: Path) -> None:
    """Dagster's events quote the project's folder, which says nothing on another machine."""
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for _, column, *_ in connection.execute(f"PRAGMA table_info({table})").fetchall():
                change = f'UPDATE {table} SET "{column}" = replace("{column}", ?1, ?2) WHERE instr("{column}", ?1)'
                connection.execute(change, (str(folder), "/shop"))
        connection.execute("VACUUM")


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(archive: str) -> None:
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory() as name:
        folder, orders = Path(name).resolve(), synthetic_orders()
        (folder / "shop.yaml").write_text(SPEC)
        for until in ("2024-04-15", "2024-05-15"):
            orders[orders["day"] < until].to_csv(folder / "orders.csv", index=False)
            subprocess.run(["hitherto", "run", "shop.yaml"], cwd=folder, check=True)
        orders.to_csv(folder / "orders_in_june.csv", index=False)
        (folder / "output/shop/report.html").write_text("")  # Most of it is Plotly's script.
        home = folder / "output/.dagster"
        (home / "dagster.yaml").write_text((home / "dagster.yaml").read_text().replace(str(folder), "/shop"))
        for database in home.rglob("*.db"):
            forget_folder(database, folder)
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(folder, ".", filter=without_owner)


if __name__ == "__main__":
    main(sys.argv[1])
