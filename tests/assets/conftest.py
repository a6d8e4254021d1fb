"""The means to run the shop in Dagster."""

import sys
from contextlib import ExitStack, contextmanager

import dagster as dg
import pandas as pd
import pytest

from dagster_hitherto import build_definitions
from dagster_hitherto.cli import main
from dagster_hitherto.home import open_instance, prepare_home
from hitherto.validate import read_spec
from shop import Shop, synthetic_events


class DagsterShop(Shop):
    """The shop with its orders alone, and cutoffs from February to July 2024."""

    cutoffs = tuple(f"2024-{month:02}-01" for month in range(2, 8))

    @classmethod
    def create(cls, folder):
        shop = super().create(folder)
        shop.write("orders", synthetic_events(1, "amount", until="2024-07-01"))
        del shop.spec["tables"]["visits"]
        features = {"orders": {"of": "orders", "agg": "count"}, "spend": {"of": "orders.amount", "agg": "sum"}}
        shop.edit(complete_until="2024-07-01", cutoffs={"start": "2024-02", "score_from": "2024-05"}, features=features)
        return shop

    def edit_table(self, **settings):
        self.edit(tables={"orders": self.spec["tables"]["orders"] | settings})

    def backdate_to_june(self):
        """An order from a customer who had none in June. It changes June's label, and July's features."""
        last = self.table("orders").groupby("customer")["day"].max()
        self.add("orders", f"{last.idxmin()},2024-06-10,20")

    def spoil_may(self):
        """An order that arrives before the cutoff of June, and fails a blocking check there."""
        self.edit(
            expect=[{"table": "orders", "that": "column_values_to_be_between", "column": "amount", "max_value": 100}]
        )
        self.add("orders", "c099,2024-05-20,5000")

    def add_july(self):
        """The orders that make August a cutoff, unless `complete_until` holds it back."""
        later = synthetic_events(3, "amount", until="2024-08-01", count=1320)
        self.write("orders", pd.concat([self.table("orders"), later[later["day"] >= "2024-07-01"]]))

    @contextmanager
    def outage(self):
        """The source is away, and comes back as it was."""
        away = (self.folder / "orders.csv").rename(self.folder / "away")
        yield
        away.rename(self.folder / "orders.csv")

    def definitions(self):
        return build_definitions(self.path)

    def instance(self):
        return open_instance(prepare_home(read_spec(self.path), None))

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

    def faults(self, shop):
        """Every (asset or check, status, cutoff) that Dagster would not draw green or grey."""
        found, graph = set(), shop.definitions().resolve_asset_graph()
        cutoffs = graph.get(dg.AssetKey(["shop", "labels"])).partitions_def
        with dg.partition_loading_context(dynamic_partitions_store=self.instance):
            for key in graph.get_all_asset_keys() - {dg.AssetKey(["shop", "report"])}:
                statuses = self.instance.get_status_by_partition(key, self.cutoffs(), cutoffs)
                found |= {(key.path[-1], status.value, month) for month, status in statuses.items() if status}
                checks = [(check, cutoffs) for check in graph.get(key).check_keys]
                for check, state in self.instance.event_log_storage.get_asset_check_state(checks).items():
                    for status, months in state.subsets.items():
                        found |= {(check.name, status.value, each) for each in months.subset_value.get_partition_keys()}
        return {each for each in found if each[1] not in ("MATERIALIZED", "SUCCEEDED")}

    def cutoffs(self):
        return self.instance.get_dynamic_partitions("shop_cutoffs")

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
    return DagsterShop.create(tmp_path / "shop")


@pytest.fixture(scope="module")
def module_shop(tmp_path_factory):
    return DagsterShop.create(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    shop = DagsterShop.create(tmp_path_factory.mktemp("built"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        with shop.instance() as instance:
            assert shop.backfill(instance, shop.cutoffs[0], shop.cutoffs[-1]).success
    return shop


@pytest.fixture
def built_shop(_built, tmp_path):
    """A copy of a shop whose every partition has been materialized in one run."""
    return _built.copy(tmp_path / "shop")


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
