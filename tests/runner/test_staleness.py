import os
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

import hitherto
from hitherto import CheckFailed, HithertoError
from hitherto.verdict import Verdict

NO_HUGE_VISITS = [{"table": "visits", "that": "column_max_to_be_between", "column": "pages", "max_value": 100}]


def test_an_unchanged_rerun_opens_no_source_and_imports_nothing_heavy(finished):
    program = """
import sys, hitherto
from hitherto.runner import Runner
opened, heavy = [], {"pandas", "numba", "sklearn", "pandera", "great_expectations", "dagster", "sqlalchemy"}
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
runner = Runner(hitherto.load(sys.argv[1]))
assert runner.plan() == []
runner.run_all()
assert runner.built == [] and runner.summary()["latest_cutoff"] == "2024-06-01"
print([path for path in opened if path.endswith(".csv")], heavy & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program, finished.path], capture_output=True, text=True)
    assert done.stdout.strip() == "[] set()", done.stderr


def test_a_run_reads_each_source_once(shop, monkeypatch):
    read, read_table = [], hitherto.sources.read_table
    monkeypatch.setattr("hitherto.sources.read_table", lambda *args: read.append(args[1]) or read_table(*args))
    runner = shop.runner()
    for stage in ("labels", "features", "scores", "report"):
        runner.run(stage)
    assert read == ["orders", "visits"]


def test_the_same_rows_in_a_touched_file_rebuild_nothing(ran):
    os.utime(ran.folder / "orders.csv")
    assert ran.stale() == {}


def test_a_changed_window_rebuilds_all_features_and_no_labels(ran):
    ran.spec["features"]["pages"]["window"] = "60d"
    later = {stage: [4, 5, 6] for stage in ("models", "predictions", "scores")}
    assert ran.stale() == {"features": [1, 2, 3, 4, 5, 6], **later, "report": [None]}
    assert ran.runner().plan()[0].reason == "changed: features"


def test_changed_models_rebuild_no_features(ran):
    ran.spec["training"] = {"history": "2mo"}
    assert list(ran.stale()) == ["models", "predictions", "scores", "report"]


def test_a_backdated_row_rebuilds_later_features_its_label_and_those_compared_with_that(ran):
    idle = ran.project().labels("2024-02").query("label == 0")["customer"].iloc[0]
    ran.add("orders", f"{idle},2024-02-10,5")
    stale = ran.stale()
    assert (stale["raw/orders"], stale["labels"], stale["features"]) == ([3], [2, 3, 4, 5, 6], [3, 4, 5, 6])
    assert "clean/visits" not in stale
    ran.run()
    ran.run(out=ran.folder / "afresh")
    assert ran.files() == ran.files(out=ran.folder / "afresh")


def test_a_new_month_builds_one_model_and_scores_the_month_that_closed(ran):
    ran.add_a_month()
    stale = ran.stale()
    assert (stale["features"], stale["models"], stale["predictions"]) == ([7], [7], [7])
    assert stale["labels"] == stale["scores"] == [6, 7]


def test_a_change_in_the_engine_rebuilds_everything(ran, monkeypatch):
    monkeypatch.setattr("hitherto.runner.versions.engine_version", lambda: "another")
    assert {pending.reason for pending in ran.runner().plan() if pending.stage == "labels"} == {"changed: code"}


def test_a_change_in_a_module_that_a_users_function_imports_is_noticed(shop):
    (shop.folder / "shop_rates.py").write_text("RATE = 2\n")
    code = "from shop_rates import RATE\ndef rate(visible, rows):\n    return [RATE] * len(rows)\n"
    (shop.folder / "shop_features.py").write_text(code)
    shop.spec["features"]["rate"] = {"python": "shop_features:rate", "of": "orders"}
    shop.runner().run("features")
    assert "features" not in shop.stale()
    (shop.folder / "shop_rates.py").write_text("RATE = 3\n")
    assert {each.reason for each in shop.runner().plan() if each.stage == "features"} == {"changed: your code"}


def test_the_sources_are_looked_at_again_the_next_day(finished, monkeypatch):
    class Tomorrow:
        now = staticmethod(lambda zone: datetime.now(zone) + timedelta(days=1))

    today = finished.runner().token
    assert finished.runner().token == today
    monkeypatch.setattr("hitherto.dataset.dataset.datetime", Tomorrow)
    assert finished.runner().token != today


def test_a_source_that_changes_after_it_was_read_is_not_taken_for_current(ran):
    project = ran.project()
    project.labels("2024-02")
    ran.add("visits", "c099,2024-02-10,5")
    project.backtest(out=ran.out)
    assert ran.stale()["features"] == [3, 4, 5, 6]


def test_asking_for_one_late_month_builds_just_what_it_needs(shop, finished):
    runner = shop.runner()
    assert [manifest.status for manifest in runner.run("predictions", ["2024-05-01", "2025-01-01"])] == [
        "done",
        "waiting",
    ]
    assert shop.files("predictions/*") == finished.files("predictions/2024-05-01.parquet")
    assert runner.run("report")[0].metadata["missing"] == ["2024-04-01", "2024-06-01"]
    assert not shop.files("issued/*/*")


def test_a_stale_partition_is_refused(ran):
    ran.add("visits", "c099,2024-02-10,5")
    runner = ran.runner()
    assert len(runner.read("features", "2024-02-01"))
    with pytest.raises(HithertoError, match=r"features 2024-03-01 is stale \(changed: data\)"):
        runner.read("features", "2024-03-01")
    assert runner.results().predictions.empty


def test_a_failed_month_stays_failed_when_a_later_one_passes_and_nothing_reads_it(shop):
    shop.spec["expect"] = NO_HUGE_VISITS
    shop.add("visits", "c099,2024-01-20,5000")
    assert shop.runner().run("clean/visits", ["2024-02-01"])[0].status == "failed"
    assert shop.runner().run("clean/visits", ["2024-03-01"])[0].status == "done"
    runner = shop.runner()
    assert [each.status for each in runner.run("features")] == ["done", *["blocked"] * 5]
    assert [each.name for each in runner.failures()] == ["clean/visits 2024-02-01"]
    with pytest.raises(CheckFailed, match="clean/visits 2024-02-01"):
        shop.run()
    assert shop.runner().plan() == []
    assert list(shop.files("features/*", "predictions/*")) == ["features/2024-01-01.parquet"]


def test_a_model_that_fails_a_check_blocks_the_cutoffs_that_it_would_serve(shop, monkeypatch):
    shop.spec["training"] = {"refit": "2mo"}
    monkeypatch.setattr(
        "hitherto.checks.leaks.labels_closed",
        lambda fitted, cutoff: Verdict("labels_closed", cutoff.month != 4, "open"),
    )
    assert [manifest.status for manifest in shop.runner().run("models")[3:]] == ["failed", "blocked", "done"]


def test_what_was_built_on_data_that_now_fails_a_check_is_refused(ran):
    ran.spec["expect"] = [NO_HUGE_VISITS[0] | {"max_value": 10}]
    runner = ran.runner()
    assert runner.run("predictions", ["2024-05-01"])[0].status == "blocked"
    with pytest.raises(CheckFailed, match="cannot be read"):
        runner.read("predictions", "2024-05-01")


def test_cutoffs_that_the_spec_drops_leave_the_store_but_what_was_issued_stays(ran):
    issued = ran.files("issued/*/*")
    ran.spec["cutoffs"]["end"] = "2024-05"
    ran.run()
    assert sorted(ran.files("predictions/*")) == ["predictions/2024-04-01.parquet", "predictions/2024-05-01.parquet"]
    assert ran.files("issued/2024-06-01/*") == issued != {}
