"""A small synthetic shop, with cutoffs from February to July 2024, and the means to run it in Dagster."""

import shutil
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import numpy as np
import pandas as pd
import pytest
import yaml

from dagster_hitherto import build_definitions
from dagster_hitherto.cli import main
from dagster_hitherto.home import open_instance, prepare_home
from hitherto.validate import read_spec

SPEC = {
    "name": "shop",
    "entity": "customer",
    "complete_until": "2024-07-01",
    "tables": {
        "orders": {
            "source": "orders.csv",
            "time": "day",
            "columns": {"customer": "id", "day": "date", "amount": "number"},
        }
    },
    "population": {"of": "orders", "within": "6mo"},
    "predict": {"kind": "window", "of": "orders", "agg": "any", "horizon": "1mo"},
    "cutoffs": {"start": "2024-02", "score_from": "2024-05"},
    "features": {"orders": {"of": "orders", "agg": "count"}, "spend": {"of": "orders.amount", "agg": "sum"}},
    "models": ["baseline", "linear"],
}


@dataclass
class Shop:
    folder: Path
    cutoffs = tuple(f"2024-{month:02}-01" for month in range(2, 8))

    @classmethod
    def create(cls, folder):
        random = np.random.default_rng(0)
        customers = np.repeat(np.arange(150), random.integers(1, 12, 150))
        days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 182, len(customers)), "D")
        orders = pd.DataFrame({"customer": customers, "day": days, "amount": random.integers(5, 90, len(customers))})
        folder.mkdir(exist_ok=True)
        orders.to_csv(folder / "orders.csv", index=False)
        (folder / "shop.yaml").write_text(yaml.safe_dump(SPEC, sort_keys=False))
        return cls(folder)

    @property
    def spec(self):
        return self.folder / "shop.yaml"

    @property
    def out(self):
        return self.folder / "output" / "shop"

    def edit(self, **settings):
        self.spec.write_text(yaml.safe_dump(yaml.safe_load(self.spec.read_text()) | settings, sort_keys=False))

    def edit_table(self, **settings):
        self.edit(tables={"orders": SPEC["tables"]["orders"] | settings})

    def add_order(self, customer, day, amount=20):
        with (self.folder / "orders.csv").open("a") as file:
            file.write(f"{customer},{day},{amount}\n")

    def backdate_to_june(self):
        """An order from a customer who had none in June. It changes June's label, and July's features."""
        last = pd.read_csv(self.folder / "orders.csv").groupby("customer")["day"].max()
        self.add_order(last.idxmin(), "2024-06-10")

    def spoil_may(self):
        """An order that arrives before the cutoff of June, and fails a blocking check there."""
        self.edit(
            expect=[{"table": "orders", "that": "column_values_to_be_between", "column": "amount", "max_value": 100}]
        )
        self.add_order(1, "2024-05-20", amount=5000)

    def definitions(self):
        return build_definitions(self.spec)

    def instance(self):
        return open_instance(prepare_home(read_spec(self.spec), None))

    def backfill(self, instance, first, last, assets=None, definitions=None):
        job = (definitions or self.definitions()).resolve_job_def("shop_backtest")
        tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
        selection = assets and [dg.AssetKey(["shop", *asset.split("/")]) for asset in assets]
        return job.execute_in_process(instance=instance, tags=tags, asset_selection=selection, raise_on_error=False)


class History:
    """What an instance has recorded, read back as the UI reads it."""

    def __init__(self, instance):
        self.instance = instance

    def partitions(self, asset):
        return sorted(self.instance.get_materialized_partitions(dg.AssetKey(asset.split("/"))))

    def metadata(self, asset):
        records = self.instance.fetch_materializations(dg.AssetKey(asset.split("/")), limit=100).records
        return {record.partition_key: record.asset_materialization.metadata for record in reversed(records)}

    def verdicts(self, asset, check):
        """Each month's standing verdict. One that is not about the month's latest materialization does not count."""
        key = dg.AssetCheckKey(dg.AssetKey(asset.split("/")), check)
        return {
            info.partition_key: info.latest_execution_status.value == "SUCCEEDED"
            for info in self.instance.event_log_storage.get_asset_check_partition_info([key])
            if info.partition_key and info.is_current and info.latest_execution_status.value != "PLANNED"
        }

    def text(self):
        return "\n".join(
            dg.serialize_value(event)
            for run in self.instance.get_runs()
            for event in self.instance.all_logs(run.run_id)
        )


@pytest.fixture(scope="module", autouse=True)
def _own_history():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        yield


@pytest.fixture
def shop(tmp_path):
    return Shop.create(tmp_path / "shop")


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    shop = Shop.create(tmp_path_factory.mktemp("built"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        with shop.instance() as instance:
            assert shop.backfill(instance, shop.cutoffs[0], shop.cutoffs[-1]).success
    return shop


@pytest.fixture
def built_shop(_built, tmp_path):
    """A copy of a shop whose every partition has been materialized in one run."""
    return Shop(shutil.copytree(_built.folder, tmp_path / "shop"))


@pytest.fixture
def history():
    """Opens the history of a shop."""
    with ExitStack() as opened:
        yield lambda shop: History(opened.enter_context(shop.instance()))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line in this process, and gives its exit code and all that it printed."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["hitherto", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return run
