import shutil
from functools import cache
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

CHARTS = {
    "retention": ["AUC by cutoff", "Training and prediction", "Calibration", "Lift", "How that changed"],
    "inspections": ["RMSE by cutoff", "Calibration", "How far off"],
    "sales": ["S0001", "MASE by distance", "Coverage of the band, by distance"],
    "machines": ["The chance of the event as days pass", "Calibration", "Survival over 90 days"],
    "markup": ["What each class was taken for", 'Selected by "kept"'],
}
MARKS = ".scatterlayer .js-line, .scatterlayer .point, .barlayer .point, .heatmaplayer image"
LIST = "#predictions .searchable"


@pytest.fixture(scope="module")
def pages(finished):
    """Each report is opened once, on a phone with the network off."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser, trouble = playwright.chromium.launch(executable_path=chromium), []
        context = browser.new_context(offline=True, viewport={"width": 390, "height": 800})
        context.set_default_timeout(120_000)

        @cache
        def page_of(name):
            url, page = Path(finished(name).store.url("report.html")).as_uri(), context.new_page()
            page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
            page.on("pageerror", trouble.append)
            page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda request: request.url.startswith((url, "blob:")) or trouble.append(request.url))
            page.goto(url)
            page.wait_for_selector("body[data-drawn]")
            return page

        yield page_of, trouble


@pytest.fixture
def opened(pages):
    """A report in its first state. Any error, alert or request fails the test."""
    page_of, trouble = pages

    def reset(name):
        page = page_of(name)
        page.emulate_media(media="screen", color_scheme="light")
        page.evaluate("location.hash = 'top'")
        return page

    yield reset
    found, trouble[:] = list(trouble), []
    assert found == []


@pytest.fixture(scope="module")
def results_of(finished):
    return cache(lambda name: finished(name).results())


def shown(card):
    """The visible rows of a table, as texts."""
    texts = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return pd.DataFrame(
        card.locator("tbody tr:visible").evaluate_all(texts), columns=card.locator("th").all_text_contents()
    )


def numbers(texts):
    return pd.to_numeric(texts.str.replace(r"[,%<>]", "", regex=True), errors="coerce")


def pick(page, results):
    """Opens the view of the entity that is ranked last, and gives its id."""
    (column,) = results.project_kind.spec.entity
    latest = results.latest
    own = (
        latest[column].iloc[-1]
        if results.kind == "event"
        else latest[latest["as_of"] == latest["as_of"].max()][column].iloc[-1]
    )
    page.locator(LIST).get_by_role("searchbox").fill(own)
    page.locator(f"{LIST} tbody a").first.click()
    page.wait_for_function("id => document.querySelector('dialog').dataset.drawn == JSON.stringify([id])", arg=own)
    assert page.locator("dialog h2").text_content() == own
    return own


def card(page, title):
    return page.locator("dialog .card").filter(has=page.get_by_role("heading", name=title, exact=True))


def traces(page, title):
    drawn = "chart => Object.fromEntries(chart.data.map(trace => [trace.name, trace]))"
    return card(page, title).locator(".chart").evaluate(drawn)


def overprinted(page):
    boxes = """charts => charts.map(chart => [...chart.querySelectorAll('.xtick text')]
        .filter(label => getComputedStyle(label).visibility == 'visible')
        .map(label => label.getBoundingClientRect()).map(box => [box.left, box.right]))"""
    charts = page.locator(".chart:visible").evaluate_all(boxes)
    return [(one, other) for labels in charts for one, other in pairwise(sorted(labels)) if one[1] > other[0]]


@pytest.mark.parametrize("name", CHARTS)
def test_a_report_draws_every_chart_offline_and_fits_a_phone(name, opened):
    page = opened(name)
    count = "(charts, marks) => charts.map(chart => [chart.ariaLabel, chart.querySelectorAll(marks).length])"
    marks = page.locator("main .chart").evaluate_all(count, MARKS)
    assert [title for title, count in marks if not count] == []
    assert [wanted for wanted in CHARTS[name] if not any(wanted in title for title, _ in marks)] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert overprinted(page) == []


@pytest.mark.parametrize("name", CHARTS)
def test_every_column_of_the_list_sorts_all_its_rows_both_ways(name, opened):
    listed = opened(name).locator(LIST)
    while (more := listed.get_by_role("button", name="Show more")).is_visible():
        more.dispatch_event("click")
    before = shown(listed)
    for heading in before:
        values = pd.to_datetime(before[heading]) if heading == "When" else numbers(before[heading])
        orders = []
        for ascending in (True, False):
            listed.get_by_role("button", name=heading, exact=True).dispatch_event("click")
            orders.append(list(shown(listed)[heading]))
            if values.notna().any():
                wanted = values.sort_values(ascending=ascending, kind="stable")
                got = pd.Series(orders[-1]).map(dict(zip(before[heading], values, strict=True)))
                assert got.equals(wanted.reset_index(drop=True)), heading
        assert sorted(orders[0]) == sorted(before[heading])
        assert before[heading].nunique() == 1 or orders[0] != orders[1], heading


def test_an_exact_id_comes_first_whatever_its_case_and_accents(opened, results_of, markup):
    listed, latest = opened("markup").locator(LIST), results_of("markup").latest
    # The id of a shop from 1 to 9 is a part of several others.
    own = next(shop for shop in latest["shop"][::-1] if len(shop) == len(markup) + 1)
    assert latest["shop"][latest["shop"].str.contains(own, regex=False)].iloc[0] != own
    listed.get_by_role("searchbox").fill(own.replace("ë", "e").upper())
    count = min((latest["shop"] == own).sum(), 10)
    assert list(shown(listed)["shop"][:count]) == [own] * count
    assert (
        f"of {latest['shop'].str.contains(own, regex=False).sum()} that match"
        in listed.get_by_role("status").inner_text()
    )


def test_back_and_print_keep_the_filter_and_show_it(opened):
    page = opened("retention")
    listed = page.locator(LIST)
    listed.get_by_role("searchbox").fill("w01")
    listed.get_by_role("button", name="Chance", exact=True).click()
    filtered = shown(listed)
    assert filtered["worker_id"].str.startswith("W01").all()

    listed.locator("tbody a").first.click()
    page.wait_for_selector("dialog[open]")
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    page.get_by_role("link", name="Backtest").click()
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[data-drawn]")
    assert listed.get_by_role("searchbox").input_value() == "w01"

    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert shown(listed).equals(filtered)
    assert listed.get_by_text("that match “w01”, sorted by Chance, ascending").is_visible()
    assert page.locator("pre").is_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")


@pytest.mark.parametrize(("name", "title"), [("retention", "Chance"), ("inspections", "Prediction")])
def test_an_entitys_view_shows_its_score_over_time(name, title, opened, results_of):
    page, results = opened(name), results_of(name)
    own, (column,) = pick(page, results), results.project_kind.spec.entity
    made, scored = (
        rows[(rows["model"] == "best") & (rows[column] == own)] for rows in (results.predictions, results.scored)
    )
    assert traces(page, f"{title} over time")["predicted"]["y"] == pytest.approx(list(made["prediction"]), rel=1e-5)
    record = shown(card(page, "Predictions so far"))
    assert list(pd.to_datetime(record["As of"])) == list(made["as_of"].dt.tz_localize(None))
    assert (record["What happened"] != "not known yet").sum() == len(scored)
    assert set(shown(card(page, "Latest predictions"))[column]) == {own}


def test_a_series_view_has_its_history_its_band_and_its_own_accuracy(opened, results_of):
    page, results = opened("sales"), results_of("sales")
    own = pick(page, results)
    latest = results.latest.query(f"store == {own!r} and as_of == as_of.max()")
    ahead = shown(card(page, "The forecast"))
    assert list(pd.to_datetime(ahead["Period"])) == list(latest["time"].dt.tz_localize(None))
    for heading, column in {"Forecast": "prediction", "80% from": "lower", "80% to": "upper"}.items():
        assert list(numbers(ahead[heading])) == pytest.approx(list(latest[column]), rel=1e-3)

    scored = results.scored.query(f"store == {own!r} and model == 'best'")
    last = scored.sort_values("as_of").groupby("time").last()
    earlier = traces(page, "Earlier forecasts against what happened")
    assert earlier["forecast"]["y"] == pytest.approx(list(last["prediction"])[-56:], rel=1e-5)
    assert earlier["actual"]["y"] == pytest.approx(list(last["label"])[-56:], rel=1e-5)
    history = traces(page, "History and forecast")["history"]
    assert history["y"][-1] == pytest.approx(last["label"].tz_localize(None)[history["x"][-1]], rel=1e-5)
    accuracy = shown(card(page, "Its own accuracy")).set_index("Model")
    assert numbers(accuracy["Mean miss"])["best"] == pytest.approx(
        (scored["prediction"] - scored["label"]).abs().mean(), rel=1e-3
    )
    assert overprinted(page) == []


def test_a_machines_view_has_its_curve_which_passes_through_its_listed_chance(opened, results_of):
    page, results = opened("machines"), results_of("machines")
    for row in results.latest.head(2).itertuples():
        page.locator(LIST).get_by_role("link", name=row.machine_id).click()
        page.wait_for_selector(f"dialog[data-drawn*={row.machine_id}]")
        curve = traces(page, "Its curve")["chance"]
        assert curve["y"][curve["x"].index(90)] == pytest.approx(row.probability, abs=1e-4)
        band = traces(page, "As its history unfolded")["80% range"]["y"]
        assert band[len(band) // 2 - 1 :][:2] == pytest.approx([row.lower, row.upper], abs=0.06)
        page.keyboard.press("Escape")
        page.wait_for_selector("dialog", state="hidden")


def test_printing_an_entitys_view_prints_nothing_about_anyone_else(opened, results_of):
    page = opened("retention")
    own = pick(page, results_of("retention"))
    page.emulate_media(media="print")
    assert page.locator("td a:visible").all_text_contents() == [own]


def test_users_text_stays_text_in_the_page_its_charts_and_an_entitys_view(opened, results_of, markup):
    page = opened("markup")
    assert page.locator("h1").inner_text() == markup
    legends = [text.replace(" ", "") for text in page.locator(".legendtext").all_text_contents()]
    assert markup.replace(" ", "") in legends
    assert pick(page, results_of("markup")).endswith(markup)
    assert shown(card(page, "Predictions so far"))["Prediction"].str.startswith(markup).all()
    assert page.locator("img, b, .chart tspan[style*=bold]").count() == 0


def test_the_page_and_its_charts_follow_dark_mode_but_print_on_white(opened):
    page = opened("retention")

    def lightness():
        colours = """() => [getComputedStyle(document.querySelector('.card')).backgroundColor,
            getComputedStyle(document.body).color, getComputedStyle(document.querySelector('.xtick text')).fill]"""
        return [sum(map(int, colour[4:-1].split(","))) > 3 * 128 for colour in page.evaluate(colours)]

    assert lightness() == [True, False, False]
    page.emulate_media(color_scheme="dark")
    assert lightness() == [False, True, True]
    page.emulate_media(media="print")
    assert lightness() == [True, False, False]
