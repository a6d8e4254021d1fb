import json
import os
import uuid

import dagster as dg
import pandas as pd
import pytest
import sqlalchemy as sa

from dagster_hitherto import build_definitions, metadata
from hitherto.verdict import Verdict

STAGES = ["raw/orders", "clean/orders", "labels", "features", "models", "predictions", "scores"]


def test_each_stage_is_a_described_asset_and_the_leak_checks_block(shop):
    graph = shop.definitions().resolve_asset_graph()
    assets = {key.to_user_string(): graph.get(key) for key in graph.get_all_asset_keys()}
    assert set(assets) == {f"shop/{stage}" for stage in [*STAGES, "report"]}
    assert all(asset.description for asset in assets.values())
    assert all(graph.get(key).description for key in graph.asset_check_keys)
    assert {key.path[-1] for key in assets["shop/models"].parent_keys} == {"labels", "features"}
    blocking = {key.name for key in graph.asset_check_keys if graph.get(key).blocking}
    assert blocking >= {"known_before_as_of", "replay", "labels_closed", "overwritten_columns", "expectations"}
    assert "volume" not in blocking
    assert (assets["shop/raw/orders"].kinds, assets["shop/clean/orders"].kinds) == ({"raw"}, {"clean"})


def test_one_range_run_records_every_month_with_its_own_verdicts(built_shop, history):
    seen = history(built_shop)
    assert seen.instance.get_runs_count() == 1
    for stage in STAGES:
        assert seen.partitions(f"shop/{stage}") == list(built_shop.cutoffs)
    assert seen.verdicts("shop/features", "replay") == dict.fromkeys(built_shop.cutoffs, True)
    assert seen.verdicts("shop/models", "labels_closed") == dict.fromkeys(built_shop.cutoffs[3:], True)
    assert "before the first cutoff with a model" in seen.metadata("shop/models")["2024-02-01"]["skipped"].value


def test_a_month_with_nothing_to_check_is_neither_passed_nor_skipped_nor_failed(built_shop, history):
    seen = history(built_shop)
    assert built_shop.backfill(seen.instance, "2024-02-01", "2024-02-01").success
    assert "2024-02-01" not in seen.verdicts("shop/models", "labels_closed")
    assert seen.faults(built_shop) == set()
    built_shop.spoil_may()
    assert not built_shop.backfill(seen.instance, "2024-02-01", "2024-07-01", ["clean/orders"]).success
    assert seen.faults(built_shop) == {("expectations", "FAILED", "2024-06-01")}


def test_a_run_that_names_no_partition_covers_them_all(shop, history):
    seen = history(shop)
    assert shop.definitions().resolve_job_def("shop_backtest").execute_in_process(instance=seen.instance).success
    assert seen.verdicts("shop/features", "replay") == dict.fromkeys(shop.cutoffs, True)


def test_a_failed_run_gives_its_cause_first(built_shop, history):
    with built_shop.outage():
        result = built_shop.backfill(history(built_shop).instance, "2024-02-01", "2024-03-01")
    error = result.failure_data_for_node("shop_stages").error
    assert "orders.csv" in error.message.splitlines()[0]
    assert (error.cause, error.context) == (None, None)


def test_each_month_shows_the_auc_that_the_run_wrote(built_shop, history):
    written = pd.read_csv(built_shop.out / "metrics.csv").query("model == 'best' and metric == 'auc'")
    shown = history(built_shop).metadata("shop/scores")
    assert list(written["cutoff"]) == ["2024-05-01", "2024-06-01"]
    assert {key: month["auc"].value for key, month in shown.items() if "auc" in month} == pytest.approx(
        dict(zip(written["cutoff"], written["value"], strict=True))
    )


def test_a_failed_month_blocks_what_rests_on_it_and_a_later_pass_does_not_hide_it(shop, history):
    shop.spoil_may()
    seen = history(shop)
    assert not shop.backfill(seen.instance, "2024-02-01", "2024-07-01").success
    assert seen.partitions("shop/predictions") == list(shop.cutoffs[:4])
    assert shop.backfill(seen.instance, "2024-07-01", "2024-07-01", ["clean/orders"]).success
    assert seen.verdicts("shop/clean/orders", "expectations") == {key: key != "2024-06-01" for key in shop.cutoffs}
    assert not shop.backfill(seen.instance, "2024-07-01", "2024-07-01", ["predictions"]).success
    assert not (shop.out / "predictions" / "2024-07-01.parquet").exists()


def test_a_month_whose_data_is_not_complete_is_not_recorded(shop, history):
    shop.edit(complete_until=None)
    seen = history(shop)
    assert shop.backfill(seen.instance, "2024-06-01", "2024-09-01").success
    assert seen.partitions("shop/predictions") == ["2024-06-01", "2024-07-01"]
    assert (shop.out / "report.html").exists()


def test_inputs_that_a_run_had_to_build_are_recorded_with_their_verdicts(shop, history):
    seen = history(shop)
    assert shop.backfill(seen.instance, "2024-05-01", "2024-05-01", ["predictions"]).success
    assert seen.verdicts("shop/features", "replay") == dict.fromkeys(shop.cutoffs[:4], True)


@pytest.mark.parametrize("spoiled", [False, True])
def test_a_teams_assets_run_before_the_source_and_after_the_checks(shop, spoiled):
    shop.edit_table(asset="warehouse/orders")
    if spoiled:
        shop.spoil_may()
    order = []

    @dg.asset(key=["warehouse", "orders"])
    def export():
        order.append(("export", shop.out.exists()))

    @dg.asset(deps=[["shop", "predictions"]])
    def campaign():
        order.append(("campaign", (shop.out / "predictions" / "2024-06-01.parquet").exists()))

    own = dg.Definitions(assets=[export, campaign], jobs=[dg.define_asset_job("all")], executor=dg.in_process_executor)
    job = dg.Definitions.merge(own, shop.definitions()).resolve_job_def("all")
    job.execute_in_process(partition_key="2024-06-01", raise_on_error=False)
    assert order == ([("export", False)] if spoiled else [("export", False), ("campaign", True)])


def test_projects_and_tenants_load_side_by_side_and_a_broken_one_stops_no_other(shop):
    other = shop.folder / "other.yaml"
    other.write_text(shop.path.read_text().replace("name: shop", "name: other-shop"))
    shop.edit(tenants={"sources": {"acme": "orders.csv", "../Evil Co": "absent.csv"}}, cutoffs={})
    merged = dg.Definitions.merge(shop.definitions(), build_definitions(other))
    dg.Definitions.validate_loadable(merged)
    acme, evil, plain = (job.name for job in merged.jobs)
    assert (acme, plain) == ("shop__acme_backtest", "other_shop_backtest")
    assert evil.startswith("shop__Evil_Co")
    assert merged.resolve_job_def(acme).execute_in_process(partition_key="2024-02-01").success
    assert [path.name for path in shop.out.iterdir()] == ["acme"]


def test_users_text_is_plain_text_in_metadata():
    text = "![](https://example.com/x.png) <b>"
    shown = metadata.of_verdict(Verdict("replay", False, text, evidence={"entity": text, "gap": float("nan")}))
    assert shown == {"verdict": dg.TextMetadataValue(text), "entity": dg.TextMetadataValue(text)}


def test_a_secret_reaches_no_event_even_when_the_source_fails(shop, history, monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE", f"sqlite:///{shop.folder}/s3cr3t-t0ken.db")
    shop.edit_table(source="${SHOP_DATABASE}", table="orders")
    orders = pd.read_csv(shop.folder / "orders.csv")
    engine = sa.create_engine(os.environ["SHOP_DATABASE"], poolclass=sa.NullPool)
    orders.to_sql("orders", engine, index=False)
    seen = history(shop)
    assert shop.backfill(seen.instance, "2024-02-01", "2024-03-01").success
    (shop.folder / "s3cr3t-t0ken.db").write_text("not a database" * 100)
    assert not shop.backfill(seen.instance, "2024-02-01", "2024-03-01").success
    assert "tables.orders" in seen.text()
    assert "s3cr3t" not in seen.text()


@pytest.fixture
def postgres_database():
    if not (url := os.environ.get("HITHERTO_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL server: set HITHERTO_TEST_POSTGRES to its SQLAlchemy URL")
    name = f"dagster_{uuid.uuid4().hex}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sa.make_url(url).set(database=name)
        server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def test_postgresql_keeps_the_history_where_dagster_home_says_so(
    shop, history, command, postgres_database, tmp_path, monkeypatch
):
    url = postgres_database.render_as_string(hide_password=False)
    (tmp_path / "dagster.yaml").write_text(json.dumps({"storage": {"postgres": {"postgres_url": url}}}))
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    shop.spoil_may()
    assert command("run", shop.path)[0] == 1
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as database:
        assert database.exec_driver_sql("SELECT pipeline_name FROM runs").all() == [("shop_backtest",)]
    expected = {key: key != "2024-06-01" for key in shop.cutoffs}
    assert history(shop).verdicts("shop/clean/orders", "expectations") == expected
