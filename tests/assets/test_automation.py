"""Each tick is evaluated by Dagster here. `test_ui.py` leaves that to the daemon."""

import shutil
import time
from datetime import UTC, datetime

import dagster as dg
import pandas as pd
import pytest

import hitherto.sources
from dagster_hitherto.automation import FIRST_PAUSE_SECONDS, QUICK_ATTEMPTS
from hitherto import HithertoError, InputError
from hitherto.runner import Runner

UP_TO_DATE = "Up to date. 2024-08 waits: `complete_until` is 2024-07-01 00:00."


class Daemon:
    def __init__(self, shop, instance):
        self.definitions, self.instance, self.cursor = shop.definitions(), instance, None

    def sense(self):
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("shop_changes").evaluate_tick(context)
        self.cursor = tick.cursor or self.cursor
        return tick

    def schedule(self, name):
        repository = self.definitions.get_repository_def()
        context = dg.build_schedule_context(self.instance, datetime.now(UTC), repository_def=repository)
        return self.definitions.resolve_schedule_def(name).evaluate_tick(context)

    def launch(self, tick, job="shop_backtest"):
        return [
            self.definitions.resolve_job_def(job).execute_in_process(
                instance=self.instance, asset_selection=request.asset_selection, tags=request.tags, raise_on_error=False
            )
            for request in tick.run_requests
        ]


def months(tick):
    """The first and last month of each request."""
    return [
        tuple(
            (request.partition_key or request.tags[f"dagster/asset_partition_range_{end}"])[:7]
            for end in ("start", "end")
        )
        for request in tick.run_requests
    ]


def test_an_idle_tick_reads_no_source(built_shop, history, monkeypatch):
    daemon = Daemon(built_shop, history(built_shop).instance)
    assert daemon.sense().skip_message == UP_TO_DATE
    monkeypatch.setattr(hitherto.sources, "read_table", lambda *_: pytest.fail("a source was read"))
    assert daemon.sense().skip_message == UP_TO_DATE
    monkeypatch.setattr(Runner, "plan", lambda *_: pytest.fail("the stored results were read"))
    assert daemon.sense().skip_message == UP_TO_DATE


@pytest.mark.parametrize("lost", ["", "predictions"])
def test_a_resting_sensor_notices_that_results_are_gone(built_shop, history, lost):
    daemon = Daemon(built_shop, history(built_shop).instance)
    assert daemon.sense().skip_message == UP_TO_DATE
    shutil.rmtree(built_shop.out / lost)
    assert months(daemon.sense()) == [("2024-05" if lost else "2024-02", "2024-07")]


def test_what_an_outage_left_red_is_requested_although_nothing_is_stale(built_shop, history):
    seen = history(built_shop)
    daemon = Daemon(built_shop, seen.instance)
    assert daemon.sense().skip_message == UP_TO_DATE
    with built_shop.outage():
        assert not built_shop.backfill(seen.instance, "2024-04-01", "2024-05-01").success
    assert ("labels", "FAILED", "2024-04-01") in seen.faults(built_shop)
    tick = daemon.sense()
    assert months(tick) == [("2024-04", "2024-05")]
    daemon.launch(tick)
    assert (seen.faults(built_shop), daemon.sense().skip_message) == (set(), UP_TO_DATE)


def test_upkeep_lists_the_cutoffs_of_a_new_instance_and_then_leaves_the_sources_alone(shop, history, monkeypatch):
    seen = history(shop)
    upkeep = shop.definitions().resolve_sensor_def("shop_upkeep")
    with shop.outage():
        assert "orders.csv" in upkeep(dg.build_sensor_context(seen.instance)).skip_message
    upkeep(dg.build_sensor_context(seen.instance))
    assert (seen.cutoffs(), shop.out.exists()) == (list(shop.cutoffs), False)
    monkeypatch.setattr(hitherto.sources, "source_signature", lambda *_: pytest.fail("a source was opened"))
    assert upkeep(dg.build_sensor_context(seen.instance)).skip_message == "The cutoffs are listed."


def test_a_backdated_row_requests_only_the_cutoffs_that_it_changes(built_shop, history):
    daemon = Daemon(built_shop, history(built_shop).instance)
    daemon.sense()
    built_shop.backdate_to_june()
    tick = daemon.sense()
    assert months(tick) == [("2024-06", "2024-07")]
    assert all(result.success for result in daemon.launch(tick))
    assert daemon.sense().skip_message == UP_TO_DATE


def test_a_changed_model_requests_no_earlier_stage(built_shop, history):
    daemon = Daemon(built_shop, history(built_shop).instance)
    built_shop.edit(models=["baseline"])
    (request,) = daemon.sense().run_requests
    assert [key.path[-1] for key in request.asset_selection] == ["models", "predictions", "scores", "report"]


def test_cutoffs_far_apart_get_a_request_each(built_shop, history):
    for key in ("2024-02-01", "2024-05-01", "2024-06-01"):
        (built_shop.out / "labels" / f"{key}.parquet").unlink()
    daemon = Daemon(built_shop, history(built_shop).instance)
    tick = daemon.sense()
    assert months(tick) == [("2024-02", "2024-02"), ("2024-05", "2024-06")]
    assert all(result.success for result in daemon.launch(tick))
    assert daemon.sense().skip_message == UP_TO_DATE


def test_a_new_instance_catches_up_with_results_built_elsewhere(built_shop, history):
    shutil.rmtree(built_shop.folder / "output" / ".dagster")
    daemon = Daemon(built_shop, history(built_shop).instance)
    assert months(daemon.sense()) == [("2024-02", "2024-07")]


def test_the_sensor_waits_for_its_run_and_pauses_ever_longer_between_failures(shop, history, monkeypatch):
    daemon = Daemon(shop, history(shop).instance)
    job = daemon.definitions.resolve_job_def("shop_backtest")
    run = daemon.instance.create_run_for_job(job, tags={"dagster/sensor_name": "shop_changes"})
    assert "still running" in daemon.sense().skip_message
    daemon.instance.report_run_failed(run)
    assert [len(daemon.sense().run_requests) for _ in range(QUICK_ATTEMPTS + 1)] == [1] * QUICK_ATTEMPTS + [0]
    now = time.time()
    for pauses, requests in [(1, 1), (2, 0), (3, 1), (6, 0)]:
        monkeypatch.setattr(time, "time", lambda pauses=pauses: now + pauses * FIRST_PAUSE_SECONDS)
        assert len(daemon.sense().run_requests) == requests
    shop.backdate_to_june()
    assert daemon.sense().run_requests


def test_a_failed_check_is_not_requested_again_until_something_changes(shop, history):
    shop.spoil_may()
    daemon = Daemon(shop, history(shop).instance)
    assert [result.success for result in daemon.launch(daemon.sense())] == [False]
    assert "A check failed" in daemon.sense().skip_message
    shop.edit(expect=[])
    assert daemon.sense().run_requests


def test_a_missing_source_becomes_a_failed_run_that_names_it(built_shop, history):
    seen = history(built_shop)
    daemon = Daemon(built_shop, seen.instance)
    (built_shop.folder / "orders.csv").unlink()
    assert [result.success for result in daemon.launch(daemon.sense())] == [False]
    assert "orders.csv" in seen.text()


def test_the_report_that_an_outage_left_red_is_requested_when_the_source_is_back(built_shop, history):
    daemon = Daemon(built_shop, history(built_shop).instance)
    with built_shop.outage():
        daemon.launch(daemon.sense())
    assert [result.success for result in daemon.launch(daemon.sense())] == [True]
    assert daemon.sense().skip_message == UP_TO_DATE


@pytest.mark.parametrize("fault", [InputError("orders.csv is empty"), HithertoError("orders: no answer in 5 tries")])
def test_a_source_that_cannot_be_read_reaches_the_webhook_once_a_run(shop, history, command, hook, monkeypatch, fault):
    def fail(*_):
        raise fault

    shop.edit(webhook=hook.url)
    daemon = Daemon(shop, history(shop).instance)
    monkeypatch.setattr(hitherto.sources, "source_signature", fail)
    assert [result.success for result in daemon.launch(daemon.sense())] == [False]
    assert command("run", shop.path)[0] == fault.exit_code
    assert [message["text"] for message in hook.messages] == [f"shop: the run stopped: {fault}"] * 2


def test_the_schedule_runs_a_cutoff_once_its_data_is_complete_and_scores_the_one_before(shop, history):
    shop.edit(complete_until=None)
    source = shop.folder / "orders.csv"
    orders = pd.read_csv(source)
    orders[orders["day"] < "2024-06-20"].to_csv(source, index=False)
    seen = history(shop)
    daemon = Daemon(shop, seen.instance)
    daemon.launch(daemon.schedule("shop_new_cutoff"))
    assert "auc" not in seen.metadata("shop/scores")["2024-06-01"]

    orders[orders["day"] < "2024-06-28"].to_csv(source, index=False)
    waits = daemon.schedule("shop_new_cutoff").skip_message
    assert waits.startswith('2024-07 waits for "orders", which ends on 2024-06-27.')

    orders.to_csv(source, index=False)
    tick = daemon.schedule("shop_new_cutoff")
    assert months(tick) == [("2024-06", "2024-07")]
    daemon.launch(tick)
    assert "auc" in seen.metadata("shop/scores")["2024-06-01"]
    assert not daemon.schedule("shop_new_cutoff").run_requests


def test_daily_scoring_exists_only_where_asked_for_and_delivers(built_shop, history):
    assert [schedule.name for schedule in built_shop.definitions().schedules] == ["shop_new_cutoff"]
    url = f"sqlite:///{built_shop.folder}/crm.db"
    built_shop.edit(schedule={"daily": True, "hour": 5}, deliver={"url": url, "table": "scores"})
    seen, customers = history(built_shop), built_shop.table("orders")["customer"].nunique()
    daemon = Daemon(built_shop, seen.instance)
    assert daemon.definitions.resolve_schedule_def("shop_daily").cron_schedule == "0 5 * * *"
    daemon.launch(daemon.schedule("shop_daily"), "shop_daily_scoring")
    assert seen.metadata("shop/daily_predictions")[None]["rows"].value == len(pd.read_sql("scores", url)) == customers
