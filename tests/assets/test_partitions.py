import os
import subprocess
import sys

import dagster as dg
import pytest

import hitherto.sources
from dagster_hitherto.partitions import Cutoffs


@pytest.mark.parametrize("months", [[3, 4, 5], [3, 4, 5, 6], [1, 2, 3, 4, 5], [4, 5], [3], [3, 5], [1, 4, 7]])
def test_the_list_follows_the_cutoffs_in_order_wherever_they_grow_or_shrink(months):
    cutoffs, keys = Cutoffs(name="shop"), [f"2024-0{month}-01" for month in months]
    with dg.DagsterInstance.ephemeral() as instance:
        cutoffs.update(instance, ["2024-03-01", "2024-04-01", "2024-05-01"])
        cutoffs.update(instance, keys)
        assert instance.get_dynamic_partitions("shop") == keys


def test_loading_the_definitions_touches_no_source(shop, monkeypatch):
    shop.edit(cutoffs={})
    monkeypatch.setattr(hitherto.sources, "source_signature", lambda *_: pytest.fail("a source was opened"))
    dg.Definitions.validate_loadable(shop.definitions())


def test_a_run_of_every_cutoff_takes_in_a_new_month_without_a_reload_and_a_run_of_some_does_not(built_shop, history):
    seen, definitions = history(built_shop), built_shop.definitions()
    built_shop.edit(complete_until=None)
    built_shop.add_july()
    with_august = [*built_shop.cutoffs, "2024-08-01"]
    assert built_shop.backfill(seen.instance, "2024-06-01", "2024-07-01", ["labels"], definitions).success
    assert (seen.cutoffs(), seen.partitions("shop/labels")) == (with_august, with_august[:-1])

    seen.instance.delete_dynamic_partition("shop_cutoffs", "2024-08-01")
    assert built_shop.backfill(seen.instance, "2024-02-01", "2024-07-01", definitions=definitions).success
    assert seen.cutoffs() == seen.partitions("shop/predictions") == with_august
    assert seen.verdicts("shop/features", "replay") == dict.fromkeys(with_august, True)
    assert seen.metadata("shop/report")[None]["latest_cutoff"].value == "2024-08-01"


def test_a_month_that_waits_is_left_alone_and_one_before_the_first_is_refused(built_shop, history):
    seen = history(built_shop)
    assert built_shop.backfill(seen.instance, "2024-08-01", "2024-08-01").success
    assert seen.cutoffs() == seen.partitions("shop/labels") == list(built_shop.cutoffs)
    assert not built_shop.backfill(seen.instance, "2023-01-01", "2023-03-01").success
    assert "2023-01-01 is not a cutoff" in seen.text()


def test_a_teams_asset_can_have_the_same_months_and_run_in_the_same_job(built_shop, history):
    months = dg.DynamicPartitionsDefinition(name="shop_cutoffs")

    @dg.asset(deps=[["shop", "predictions"]], partitions_def=months, backfill_policy=dg.BackfillPolicy.single_run())
    def campaign(context):
        assert (built_shop.out / "predictions" / f"{context.partition_key}.parquet").exists()

    own = dg.Definitions(assets=[campaign], jobs=[dg.define_asset_job("all")])
    job, seen = dg.Definitions.merge(own, built_shop.definitions()).resolve_job_def("all"), history(built_shop)
    job.execute_in_process(partition_key="2024-06-01", instance=seen.instance)
    assert seen.partitions("campaign") == ["2024-06-01"]


def test_dagsters_command_materializes_a_range_on_a_new_instance_and_leaves_out_the_months_that_wait(shop):
    command = [sys.executable, "-m", "dagster", "asset", "materialize", "-m", "dagster_hitherto.workspace"]
    options = ["--select", "*", "--partition-range", "2024-06-01...2024-09-01"]
    environment = os.environ | {"HITHERTO_SPECS": str(shop.path), "DAGSTER_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([*command, *options], cwd=shop.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert sorted(shop.files("predictions/*")) == ["predictions/2024-06-01.parquet", "predictions/2024-07-01.parquet"]
