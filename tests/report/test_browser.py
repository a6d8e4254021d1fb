import shutil
from pathlib import Path

import pytest

CHARTS = {
    "retention": ["AUC by cutoff", "Training and prediction", "Calibration", "Lift", "How that changed"],
    "inspections": ["RMSE by cutoff", "Calibration", "How far off"],
    "sales": ["S0001", "MASE by distance", "Coverage of the band, by distance"],
    "machines": ["Survival curves", "as its history unfolded", "Calibration", "Survival over 90 days"],
    "markup": ["What each class was taken for", 'Selected by "kept"'],
}
MARKS = ".scatterlayer .js-line, .scatterlayer .point, .barlayer .point, .heatmaplayer image"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, finished):
    """Opens a report on a phone with the network off. Any error, dialog or request fails the test."""
    context, trouble = browser.new_context(offline=True, viewport={"width": 390, "height": 800}), []

    def open_report(name):
        url, page = Path(finished(name).store.url("report.html")).as_uri(), context.new_page()
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith((url, "blob:")) or trouble.append(request.url))
        page.goto(url, timeout=120_000)
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_report
    context.close()
    assert trouble == []


@pytest.mark.parametrize("name", CHARTS)
def test_a_report_draws_every_chart_offline_and_fits_a_phone(name, opened):
    page = opened(name)
    marks = page.evaluate(
        "marks => [...document.querySelectorAll('.chart')].map(c => [c.ariaLabel, c.querySelectorAll(marks).length])",
        MARKS,
    )
    assert [title for title, count in marks if not count] == []
    assert [wanted for wanted in CHARTS[name] if not any(wanted in title for title, _ in marks)] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_users_text_stays_text_in_the_page_and_its_charts(opened, markup):
    page = opened("markup")
    assert page.locator("h1").inner_text() == markup
    assert markup in page.locator(".legendtext").all_text_contents()
    assert page.locator("img, b, .chart tspan[style*=bold]").count() == 0


def test_search_finds_a_prediction_beyond_the_first_rows_and_printing_unfolds_the_spec(opened, finished):
    page = opened("retention")
    shown, last = page.locator(".searchable tbody tr:visible"), finished("retention").results().latest.iloc[-1]
    assert shown.count() == 10
    page.get_by_role("button", name="Show more").click()
    assert shown.count() == 60
    page.get_by_role("searchbox").fill(last["worker_id"].lower())
    assert shown.locator("td").all_text_contents()[:2] == [str(last["rank"]), last["worker_id"]]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("pre").is_visible()
