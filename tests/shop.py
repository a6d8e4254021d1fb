"""A small synthetic shop, for tests of whole runs."""

import copy
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import hitherto
from hitherto.runner import Runner

SPEC = {
    "name": "shop",
    "entity": "customer",
    "tables": {
        "orders": {
            "source": "orders.csv",
            "time": "day",
            "columns": {"customer": "id", "day": "date", "amount": {"type": "number", "min": 0}},
        },
        "visits": {
            "source": "visits.csv",
            "time": "day",
            "columns": {"customer": "id", "day": "date", "pages": {"type": "number", "min": 0}},
        },
    },
    "population": {"of": "orders"},
    "predict": {"kind": "window", "of": "orders", "agg": "any", "horizon": "1mo"},
    "cutoffs": {"start": "2024-01", "score_from": "2024-04"},
    "features": {
        "bought": {"of": "orders", "agg": "count", "window": "90d"},
        "pages": {"of": "visits.pages", "agg": "sum", "window": "30d"},
    },
    "models": ["baseline", "linear"],
}


def synthetic_events(seed, column, until="2024-06-15", count=1200):
    """Customers with lasting habits, so that the past predicts the future. Every day has an event."""
    random = np.random.default_rng(seed)
    days = pd.date_range("2023-09-01", until, inclusive="left")
    habits = np.linspace(0.1, 2, 100) ** 2
    events = pd.DataFrame(
        {
            "customer": random.choice([f"c{number:03}" for number in range(100)], count, p=habits / habits.sum()),
            "day": np.sort(np.resize(days, count)),
            column: random.integers(1, 50, count),
        }
    )
    return events.assign(day=events["day"].dt.strftime("%Y-%m-%d"))


@dataclass
class Shop:
    """A synthetic project in a folder, with cutoffs from January to June 2024 and models from April."""

    folder: Path
    spec: dict

    @classmethod
    def create(cls, folder):
        shop = cls(folder, copy.deepcopy(SPEC))
        folder.mkdir(exist_ok=True)
        shop.write("orders", synthetic_events(1, "amount"))
        shop.write("visits", synthetic_events(2, "pages"))
        return shop

    @property
    def path(self):
        file = self.folder / "shop.yaml"
        file.write_text(yaml.safe_dump(self.spec, sort_keys=False))
        return file

    @property
    def out(self):
        return self.folder / "output" / "shop"

    def copy(self, folder):
        return type(self)(shutil.copytree(self.folder, folder), copy.deepcopy(self.spec))

    def edit(self, **settings):
        """Changes the spec and its file."""
        self.spec |= settings
        return self.path

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.csv", dtype={"customer": str})

    def write(self, name, frame):
        frame.to_csv(self.folder / f"{name}.csv", index=False)

    def add(self, name, *lines):
        with (self.folder / f"{name}.csv").open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    def add_a_month(self):
        for name, column in (("orders", "amount"), ("visits", "pages")):
            later = synthetic_events(3, column, until="2024-07-15", count=1300)
            self.write(name, pd.concat([self.table(name), later[later["day"] >= "2024-06-15"]]))

    def project(self):
        return hitherto.load(self.path)

    def runner(self, **options):
        return Runner(self.project(), **options)

    def run(self, **options):
        with self.runner(**options) as runner:
            runner.run_all()
        return runner

    def stale(self):
        """For each stage that has any, the months that a run would build."""
        months = {}
        for stage, key, _ in self.runner().plan():
            months.setdefault(stage, []).append(key and int(key[5:7]))
        return months

    def files(self, *patterns, out=None):
        out = out or self.out
        patterns = patterns or ("labels/*", "features/*", "predictions/*", "predictions.csv", "metrics.csv")
        paths = [path for pattern in patterns for path in out.glob(pattern) if path.is_file()]
        return {str(path.relative_to(out)): path.read_bytes() for path in paths}
