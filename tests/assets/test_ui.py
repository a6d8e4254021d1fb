"""`hitherto ui`, with Dagster's real web server and daemon, and a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time

import psutil
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from dagster_hitherto.workspace import defs

PATIENCE_SECONDS = 300
LOCATION = "dagster_hitherto.workspace"
REPOSITORY = f'repositoryLocationName: "{LOCATION}", repositoryName: "__repository__"'


def eventually(look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(1)
    return found


class Ui:
    def __init__(self, spec):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "dagster_hitherto", "ui", str(spec), "--port", str(port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def ask(self, query):
        return requests.post(f"{self.url}/graphql", json={"query": query}, timeout=PATIENCE_SECONDS).json()["data"]

    def finished_runs(self, count):
        runs = self.ask("{runsOrError {... on Runs {results {status tags {key value}}}}}")["runsOrError"]["results"]
        done = [run for run in runs if run["status"] in ("SUCCESS", "FAILURE")]
        return len(done) == count and [{tag["key"]: tag["value"] for tag in run["tags"]} | run for run in done]

    def stop(self):
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_SECONDS)
        return [each for each in psutil.wait_procs(family, timeout=5)[1] if each.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture
def ui(shop):
    ui = Ui(shop.path)
    yield ui
    if ui.process.poll() is None:
        ui.stop()


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        yield page


def test_a_backfill_from_the_browser_and_then_the_sensor_show_each_months_checks_and_auc(page, shop, ui):
    assert ui.url in ui.process.stdout.readline()
    patiently = {"timeout": PATIENCE_SECONDS * 1000}

    page.goto(f"{ui.url}/locations/{LOCATION}/jobs/shop_backtest")
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
    page.get_by_role("button", name="Launch backfill").click()
    (backfill,) = eventually(lambda: ui.finished_runs(1))
    assert backfill["status"] == "SUCCESS"

    page.goto(f"{ui.url}/assets/shop/scores")
    page.get_by_role("button", name="Plots").click()
    expect(page.get_by_text("auc", exact=True)).to_be_visible(**patiently)
    expect(page.locator("canvas").first).to_be_visible(**patiently)
    page.goto("about:blank")

    schedule = f'selectorData: {{{REPOSITORY}, scheduleName: "shop_new_cutoff"}}, timestamp: {time.time()}'
    tried = ui.ask(
        f"mutation {{scheduleDryRun({schedule}) {{... on DryRunInstigationTick {{evaluationResult {{skipReason}}}}}}}}"
    )
    assert tried["scheduleDryRun"]["evaluationResult"]["skipReason"] == "No cutoff is due."

    shop.spoil_may()
    ui.ask(f'mutation {{startSensor(sensorSelector: {{{REPOSITORY}, sensorName: "shop_changes"}}) {{__typename}}}}')
    sensed, _ = eventually(lambda: ui.finished_runs(2))
    assert (sensed["status"], sensed["dagster/sensor_name"]) == ("FAILURE", "shop_changes")

    page.goto(f"{ui.url}/assets/shop/clean/orders?view=checks&checkDetail=expectations")
    page.get_by_role("tab", name="Execution history").wait_for()
    page.get_by_role("tab", name="Partitions").last.click()
    expect(page.get_by_text("Passed (5)")).to_be_visible(**patiently)
    expect(page.get_by_text("Failed (1)", exact=True)).to_be_visible(**patiently)

    assert (ui.stop(), ui.process.returncode) == ([], 0)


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
