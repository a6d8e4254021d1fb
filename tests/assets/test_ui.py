"""`hitherto ui`, with Dagster's real web server and daemon, and a real browser.

They are slow to start, so the tests share one of each. Each test leaves the shop healthy.
"""

import json
import os
import shutil
import socket
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from dagster_hitherto.workspace import defs
from ui_client import PATIENCE_SECONDS, REPOSITORY, Ui, eventually

PATIENTLY = {"timeout": PATIENCE_SECONDS * 1000}
CUTOFFS = [f"2024-{month:02}-01" for month in range(2, 9)]


@pytest.fixture(scope="module")
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        yield page


@pytest.fixture(scope="module")
def ui(page, module_shop):
    """A new instance, in which July's orders arrive and then someone clicks "Materialize all". September waits."""
    module_shop.edit(complete_until=None)
    ui = Ui(module_shop)
    try:
        assert ui.url in ui.process.stdout.readline()
        assert eventually(ui.cutoffs) == CUTOFFS[:-1]
        module_shop.add_july()
        page.goto(f"{ui.url}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()
        eventually(ui.backfills)
        page.goto("about:blank")
        eventually(lambda: ui.backfills() != ["REQUESTED"])
        yield ui
    finally:
        left_behind = ui.stop()
    assert (left_behind, ui.process.returncode) == ([], 0)


def test_materialize_all_succeeds_with_the_new_month_and_the_report_while_a_month_waits(ui):
    assert (ui.backfills(), ui.cutoffs(), ui.faults()) == (["COMPLETED_SUCCESS"], CUTOFFS, set())
    assert json.loads((ui.shop.out / "summary.json").read_text())["latest_cutoff"] == "2024-08-01"
    schedule = f'selectorData: {{{REPOSITORY}, scheduleName: "shop_new_cutoff"}}, timestamp: {time.time()}'
    tried = ui.ask(
        f"mutation {{scheduleDryRun({schedule}) {{... on DryRunInstigationTick {{evaluationResult {{skipReason}}}}}}}}"
    )
    assert tried["evaluationResult"]["skipReason"].startswith('2024-09 waits for "orders"')


def test_the_pages_plot_the_auc_and_count_only_the_months_that_had_something_to_check(ui, page):
    page.goto(f"{ui.url}/assets/shop/scores")
    page.get_by_role("button", name="Plots").click()
    expect(page.get_by_text("auc", exact=True)).to_be_visible(**PATIENTLY)
    expect(page.locator("canvas").first).to_be_visible(**PATIENTLY)

    page.goto(f"{ui.url}/assets/shop/models?view=checks&checkDetail=labels_closed")
    page.get_by_role("tab", name="Execution history").wait_for()
    page.get_by_role("tab", name="Partitions").last.click()
    for text in ("Passed (4)", "Missing (3)", "Failed (0)"):
        expect(page.get_by_text(text, exact=True)).to_be_visible(**PATIENTLY)
    page.goto("about:blank")


def test_execute_all_on_the_checks_tab_succeeds(ui, page):
    before = ui.latest_run()
    page.goto(f"{ui.url}/assets/shop/models?view=checks")
    page.get_by_role("button", name="Execute all").click()
    eventually(lambda: ui.latest_run() != before)
    page.goto("about:blank")
    assert (ui.ended(ui.latest_run())["status"], ui.faults()) == ("SUCCESS", set())


def test_the_graph_tells_a_tables_two_assets_apart(ui, page):
    page.goto(f"{ui.url}/assets/shop/raw/orders?view=lineage&lineageScope=downstream&lineageDepth=1")
    for kind in ("raw", "clean"):
        expect(page.locator("foreignObject").get_by_text(kind, exact=True)).to_be_visible(**PATIENTLY)
    page.goto("about:blank")


def test_re_executing_from_asset_failure_leaves_no_month_red(ui):
    ui.shop.spoil_may()
    failed = ui.launch_range(CUTOFFS[0], CUTOFFS[-1])
    assert {("expectations", "2024-06-01"), ("predictions", "2024-06-01")} <= ui.faults()
    ui.shop.edit(expect=[])
    parameters = f'parentRunId: "{failed["id"]}", strategy: FROM_ASSET_FAILURE'
    assert ui.run(f"mutation {{launchRunReexecution(reexecutionParams: {{{parameters}}})")["status"] == "SUCCESS"
    assert ui.faults() == set()
    assert ui.shop.stale() == {}


def test_red_turns_green_by_itself_after_an_outage(ui):
    with ui.shop.outage():
        assert ui.launch_range("2024-06-01", "2024-07-01")["status"] == "FAILURE"
    assert {("orders", "2024-06-01"), ("report", None)} <= ui.faults()
    ui.ask(f'mutation {{startSensor(sensorSelector: {{{REPOSITORY}, sensorName: "shop_changes"}}) {{__typename}}}}')
    eventually(lambda: not ui.faults())


def test_a_port_in_use_and_two_projects_of_one_name_are_refused(shop, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = f"Error: port {port} is in use. Choose another with --port.\n"
        assert command("ui", shop.path, "--port", port) == (2, refusal)
    code, output = command("ui", shop.path, shop.path)
    assert code == 2
    assert '"shop" is taken' in output


def test_the_workspace_shows_the_demo_unless_specs_are_named(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HITHERTO_SPECS", raising=False)
    assert [job.name for job in defs().jobs] == ["retention_backtest"]
    monkeypatch.setenv("HITHERTO_SPECS", f"{shop.path}{os.pathsep}hitherto-demo/retention.yaml")
    monkeypatch.setenv("HITHERTO_OUT", str(tmp_path / "out"))
    assert [job.name for job in defs().jobs] == ["shop_backtest", "retention_backtest"]
    assert shop.backfill(None, "2024-02-01", "2024-03-01", ["raw/orders"], defs()).success
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["shop"]
