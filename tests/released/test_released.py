"""What a released version showed in its docs, and what it stored for its users, keeps working."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

import dagster as dg
import pandas as pd
import pytest

import hitherto
from dagster_hitherto import build_definitions

NAMES = {
    "hitherto": "load TemporalSplit HithertoError InputError CheckFailed",
    "hitherto:Project": "features labels backtest predict tenants for_tenant",
    "hitherto:SurvivalCurves": "from_predictions quantile probability survival expected",
    "hitherto.runner:Runner": "plan run read run_all",
    "hitherto.demos": "write_demo",
    "hitherto.draft.schema": "json_schema",
    "dagster_hitherto": "build_definitions",
    "dagster_hitherto.event_log": "PooledEventLog",
}
RESULTS = """metrics predictions labels scored latest latest_cutoff comparison details groups sensitive live manifests
missing complete_until strays notes quarantined summary report"""


@pytest.mark.parametrize("owner", NAMES)
def test_every_name_in_the_released_docs_is_still_there(owner):
    assert [name for name in NAMES[owner].split() if not hasattr(resolve_name(owner), name)] == []


def test_the_workspace_module_gives_definitions(tmp_path):
    program = (
        "import dagster_hitherto.workspace as module; print(*(type(each).__name__ for each in vars(module).values()))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert "Definitions" in done.stdout, done.stderr


@pytest.fixture(scope="module", params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def shop(request, tmp_path_factory):
    """The project as a release left it in May (`before`), and after today's code has run it in June (`after`)."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as tar:
        for copy in ("before", "after"):
            tar.extractall(folder / copy, filter="data")
    (folder / "after/orders_in_june.csv").replace(folder / "after/orders.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        command = [sys.executable, "-m", "dagster_hitherto", "run", "shop.yaml"]
        done = subprocess.run(command, cwd=folder / "after", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def issued(folder):
    rows = pd.concat(map(pd.read_parquet, (folder / "output/shop/issued").rglob("*.parquet")))
    return rows.sort_values(["as_of", "customer"], ignore_index=True)


def delivered(folder):
    with closing(sqlite3.connect(folder / "delivered.db")) as connection:
        return pd.read_sql("SELECT * FROM scores ORDER BY as_of, customer", connection)


@pytest.mark.parametrize("record", [issued, delivered])
def test_the_old_rows_are_kept_whole_and_the_new_month_follows_them(shop, record):
    before, after = record(shop / "before"), record(shop / "after")
    assert set(pd.to_datetime(before["as_of"]).dt.month) == {4, 5}
    pd.testing.assert_frame_equal(after.iloc[: len(before)][before.columns], before, check_exact=True)
    assert set(pd.to_datetime(after["as_of"][len(before) :]).dt.month) == {6}


def test_the_results_have_their_attributes_and_score_the_old_issues_as_live(shop):
    results = hitherto.load(shop / "after/shop.yaml").backtest(shop / "after/output/shop")
    assert [name for name in RESULTS.split() if not hasattr(results, name)] == []
    assert {"2024-04", "2024-05"} <= {str(cutoff)[:7] for cutoff in results.live["cutoff"]}


def test_the_old_delivered_rows_say_their_question(shop):
    (question,) = set(delivered(shop / "after")["predicts"])
    assert json.loads(question) == {"entity": ["customer"], "kind": "window", "of": "orders", "horizon": "1mo"}


def test_a_question_that_is_changed_with_the_upgrade_is_not_scored_on_the_old_issues(shop, tmp_path):
    folder = shutil.copytree(shop / "before", tmp_path / "changed")
    (folder / "orders_in_june.csv").replace(folder / "orders.csv")
    spec = folder / "shop.yaml"
    spec.write_text(spec.read_text().replace("horizon: 1mo", "horizon: 1w"))
    assert hitherto.load(spec).backtest(folder / "output/shop").live.empty


def test_old_issues_that_are_restored_alone_are_scored_as_live(shop, tmp_path):
    shutil.copytree(shop / "before/output/shop/issued", tmp_path / "issued")
    assert set(hitherto.load(shop / "after/shop.yaml").backtest(tmp_path).live["cutoff"]) == {
        "2024-04-01",
        "2024-05-01",
    }


def test_dagsters_history_keeps_the_old_runs_and_their_events(shop):
    with closing(sqlite3.connect(shop / "before/output/.dagster/history/runs.db")) as connection:
        old = {run_id for (run_id,) in connection.execute("SELECT run_id FROM runs")}
    with dg.DagsterInstance.from_config(str(shop / "after/output/.dagster")) as instance:
        assert len(old) == 2
        assert old < {run.run_id for run in instance.get_runs()}
        assert all(instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION) for run_id in old)


def test_dagsters_history_shows_the_old_months_and_the_new_one_as_built(shop):
    predictions = dg.AssetKey(["shop", "predictions"])
    cutoffs = build_definitions(shop / "after/shop.yaml").resolve_asset_graph().get(predictions).partitions_def
    with dg.DagsterInstance.from_config(str(shop / "after/output/.dagster")) as instance:
        keys = cutoffs.get_partition_keys(dynamic_partitions_store=instance)
        statuses = instance.get_status_by_partition(predictions, keys, cutoffs)
    assert keys[-3:] == ["2024-04-01", "2024-05-01", "2024-06-01"]
    assert {status.value for status in statuses.values()} == {"MATERIALIZED"}
