import json
import re
import sqlite3
import subprocess
import sys
import zlib
from base64 import b64decode
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

import hitherto
from hitherto.report import entities, words, write_html
from hitherto.report.headline import headline
from hitherto.report.sections import backtest, calibration, fairness, movers, predictions, rows
from hitherto.runner import Runner


@pytest.fixture(scope="module")
def results(finished):
    return finished("retention").results()


def block(section, title):
    return next(each for each in section.blocks if each.title.startswith(title))


def test_sections_come_in_the_order_that_a_reader_needs_them(results):
    order = "predictions changes backtest calibration drivers fairness leaks windows coverage data spec"
    assert re.findall(r'<section id="(\w+)"', write_html(results)) == order.split()


def test_the_verdict_gives_the_figures_of_metrics_csv(results):
    values = results.metrics.pivot_table("value", "cutoff", ["model", "metric"])
    wins = (values["best", "auc"] > values["baseline", "auc"]).sum()
    sentence = headline(results.summary()).sentence
    best = values["best", "auc"].median()
    assert f"median AUC {best:.3f} against 0.500, ahead at {wins} of {len(values)} cutoffs" in sentence
    assert f"top 10% would have caught {values['best', 'recall_at_k'].median():.0%}" in sentence


def test_the_page_opens_with_precision_beside_recall_and_says_what_its_terms_mean(results):
    precision = results.metrics.query("model == 'best' and metric == 'precision_at_k'")["value"].median()
    header = write_html(results).partition("<header>")[2].partition("</header>")[0]
    assert f"and {words.percent(precision)} of those picked" in header
    assert re.findall("<dfn>(.*?)</dfn>", header) == ["A cutoff", "The baseline"]


def test_the_backtest_names_the_75th_percentile_the_k_fold_figure_and_live_results(results):
    live = pd.DataFrame([{"cutoff": "2024-04-01", "metric": "auc", "live": 0.61, "backtest": 0.62, "rows": 300}])
    section = backtest.backtest(replace(results, live=live))
    spread, auc = block(section, "AUC of each"), results.metrics.query("model == 'best' and metric == 'auc'")["value"]
    best = dict(zip(spread.columns, next(row for row in spread.rows if row[0] == "best"), strict=True))
    assert best["75th percentile"] == f"{auc.quantile(0.75):.3f}"
    kfold = [details["kfold"] for details in results.details.values() if details["kfold"]][-1]
    assert f"gives AUC {kfold['kfold']:.3f}" in block(section, "What k-fold").text
    assert block(section, "Live").rows == [["Apr 2024", "0.610", "0.620", "300"]]


def test_a_group_too_small_to_be_anonymous_is_named_nowhere(finished):
    results = finished("markup").results()
    assert "a lone owner" in set(results.groups["owner"])
    assert "a lone owner" not in write_html(results)
    assert len(block(fairness.fairness(results), "By owner").rows) == 2


def test_the_size_of_the_report_does_not_grow_with_the_rows(results, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 500)
    monkeypatch.setattr(predictions, "MAX_LISTED", 50)

    def more_workers(frame):
        copies = [
            frame.assign(worker_id=frame["worker_id"].astype("str") + letter) for letter in "abcdefghijklmnopqrst"
        ]
        return pd.concat(copies, ignore_index=True)

    monkeypatch.setattr(movers, "MAX_NEWCOMERS", 5)
    many = {name: more_workers(getattr(results, name)) for name in ("predictions", "scored", "latest_in_row_order")}
    small, large = write_html(results), write_html(replace(results, **many))
    assert abs(len(large) - len(small)) < 5000
    assert "From a random 500 of" in large
    assert f"The first 50 of {20 * len(results.latest):,}" in large


def views_in(page):
    packed = re.search(r'id="views">([^<]*)<', page)[1]
    return len(packed), json.loads(zlib.decompress(b64decode(packed)))


@pytest.mark.parametrize("name", ["retention", "machines"])
def test_views_that_would_be_too_large_go_less_far_back_and_every_listed_entity_keeps_one(name, finished, monkeypatch):
    results = finished(name).results()
    size, whole = views_in(write_html(results))
    monkeypatch.setattr(entities, "MAX_BYTES", size * 0.8)
    monkeypatch.setattr(entities, "MAX_ROWS", 64 * len(results.latest))
    smaller, views = views_in(write_html(results))
    assert smaller <= size * 0.8
    assert views["entities"] == whole["entities"] == results.latest[results.project_kind.spec.entity].values.tolist()
    assert {dates[-1] for dates in views["blocks"][-1][0]["each"]} == {"1 Jan 2025"}


def test_the_top_of_the_list_has_the_precision_and_recall_of_each_points_first_rows(results):
    best = results.scored.query("model == 'best'")
    lists = best.groupby("as_of")["prediction"]
    top = best[lists.rank(ascending=False) <= (0.05 * lists.transform("size")).round()]
    figures = top["prediction"].mean(), top["label"].mean(), top["label"].sum() / best["label"].sum()
    lines = {line[0]: line[1:5] for line in block(calibration.calibration(results), "The top of the list").rows}
    assert lines["Top 5%"] == [str(len(top)), *map(words.percent, figures)]


def test_long_names_that_differ_anywhere_stay_apart():
    names = [f"{'north ' * 9}{middle}{' depot' * 9}{end}" for middle, end in ("aa", "ba", "ac")]
    shown = words.told_apart(names, 40)
    assert shown[:2] == names[:2]
    assert len(shown[2]) == 40 and shown[2].endswith("depotc")


def test_a_report_of_nothing_says_which_months_are_missing(small_demo, tmp_path):
    page = write_html(Runner(hitherto.load(small_demo("retention")), tmp_path).results())
    assert "there is no verdict" in page
    assert "No predictions for Jan 2024 to Jan 2025: not built yet." in page


def test_a_failed_check_is_named_at_the_top_with_the_months_that_it_stopped(small_demo, tmp_path):
    path = small_demo("retention")
    with closing(sqlite3.connect(path.with_suffix(".db"))) as connection, connection:
        connection.execute("ALTER TABLE workers ADD COLUMN gone")
        connection.execute("UPDATE workers SET gone = 'yes' WHERE left IS NOT NULL")
    text = path.read_text().replace("      hired: date\n", "      hired: date\n      gone: category\n")
    path.write_text(text.replace("features:\n", "features:\n  gone: {of: workers.gone, agg: last}\n"))
    runner = Runner(hitherto.load(path), tmp_path)
    with pytest.raises(hitherto.CheckFailed):
        runner.run_all()
    alerts = headline(runner.summary()).alerts
    assert alerts[0].startswith('The check "overwritten_columns" failed for Jan 2024 to Jan 2025.')
    assert "gone" in alerts[0]
    assert alerts[1:] == ["No predictions for Jan 2024 to Jan 2025: a check failed."]
    assert "Failed at 5 of 5" in (tmp_path / "report.html").read_text()


def test_results_are_printed_without_importing_pandas():
    code = "import sys, hitherto.report.terminal; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0, "0"),
        (0.87349, "0.873"),
        (-0.01234, "-0.0123"),
        (12.345, "12.35"),
        (1234567.8, "1,234,568"),
        (1e-7, "1.00e-07"),
    ],
)
def test_a_number_keeps_the_digits_that_matter(value, shown):
    assert words.number(value) == shown


def test_neighbouring_cutoffs_are_named_as_a_range():
    cutoffs = [f"2024-{month:02d}-01" for month in (1, 4, 7, 10)]
    assert words.months([cutoffs[3], *cutoffs[:2]], cutoffs) == "Jan 2024 to Apr 2024 and Oct 2024"
