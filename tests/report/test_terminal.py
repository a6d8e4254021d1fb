import io
import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from rich.console import Console

import hitherto
from hitherto.commands.explain import show_explanation
from hitherto.commands.plan import show_plan
from hitherto.report.terminal import show_results
from hitherto.runner import Runner


def printed(renderable):
    console = Console(file=io.StringIO(), width=240)
    console.print(renderable)
    return console.file.getvalue()


def query(runner, sql):
    with closing(sqlite3.connect(runner.spec.folder / f"{runner.spec.name}.db")) as connection:
        return pd.read_sql(sql, connection)


@pytest.mark.parametrize("name", ["retention", "inspections", "sales", "machines"])
def test_each_kind_is_planned_summarised_and_explained_as_it_was_run(name, finished):
    runner = finished(name)
    assert "all is up to date" in printed(show_plan(runner))
    assert re.search("The best model .* the baseline: median .* Add `rule`", printed(show_results(runner.summary())))
    latest = runner.results().latest
    entity = latest[runner.spec.entity[0]]
    row = latest[entity == entity.iloc[0]].sort_values("as_of").iloc[-1]
    shown = printed(show_explanation(runner, [entity.iloc[0]]))
    assert all(f"- {reason}" in shown for reason in row["reasons"].split(" | "))


def test_the_plan_draws_the_windows_and_counts_what_sql_counts(finished):
    runner = finished("retention")
    shown = printed(show_plan(runner))
    assert re.search(r"training rows .*█.* 2023-01-01 to 2024-10-01", shown)
    assert re.search(r"first rows' outcomes .*█.* 2025-01-01 to 2025-04-01", shown)
    rows, rate = query(
        runner,
        "SELECT count(*), avg(coalesce(reason = 'quit' AND left < '2023-04-01', 0)) FROM workers "
        "WHERE hired < '2023-01-01' AND (left IS NULL OR left >= '2023-01-01')",
    ).iloc[0]
    assert re.search(rf"2023-01 +{rows:.0f} +100% +{rate:.1%}", shown)
    assert "female" not in shown


def test_the_plan_says_what_a_changed_feature_makes_stale(finished, tmp_path):
    runner = finished("retention")
    path = runner.spec.folder / "retention.yaml"
    original = path.read_text()
    path.write_text(original.replace("window: 90d", "window: 60d"))
    changed = hitherto.load(path)
    path.write_text(original)
    work = printed(show_plan(Runner(changed, runner.store.url("")))).partition("A run would build")[2]
    assert re.search(r"features +Jan 2023 to Jan 2025 +changed: ", work)
    assert "labels" not in work.replace("changed: labels", "")


def test_an_explanation_shows_only_the_source_rows_that_were_known_then(finished):
    runner = finished("retention")
    worker, salary, left = query(
        runner,
        "SELECT worker_id, salary, left FROM pay JOIN workers USING (worker_id) WHERE effective < '2024-04-01' "
        "AND entered >= '2024-04-01' AND hired < '2024-04-01' ORDER BY left IS NULL",
    ).iloc[0]
    before, after = (printed(show_explanation(runner, [worker], at)) for at in ("2024-04-01", "2024-12-31"))
    assert f"{salary:.0f}" in after
    assert f"{salary:.0f}" not in before.partition("known then")[2]
    assert str(left) not in before
    assert "gender" not in after


def test_a_leaver_is_explained_as_last_predicted_and_has_no_prediction_later(finished):
    runner = finished("retention")
    sql = "SELECT worker_id FROM workers WHERE reason = 'quit' AND left BETWEEN '2024-07-02' AND '2024-09-30'"
    worker = query(runner, sql + " AND hired < '2024-01-01'").iloc[0, 0]
    shown = printed(show_explanation(runner, [worker]))
    assert f"{worker} as of 1 Jul 2024" in shown
    assert re.search(r"1 Jul 2024 +[\d.]+% +yes", shown)
    assert "no prediction" in printed(show_explanation(runner, [worker], "2024-10-01"))


def test_a_forecast_is_explained_with_the_plans_for_the_days_just_ahead(finished):
    shown = printed(show_explanation(finished("sales"), ["S0001"], "2024-12-01"))
    sales, _, promotions = shown.partition("sales: ")[2].partition("promotions: ")
    assert re.findall(r"2024-\d\d-\d\d", sales)[-1] == "2024-11-30"
    assert re.findall(r"2024-\d\d-\d\d", promotions) == [f"2024-12-{day:02d}" for day in range(1, 13)]


@pytest.mark.parametrize(("entity", "fix"), [(["nobody"], 'like "W'), (["W0001", "W0002"], "one value for each")])
def test_an_unknown_entity_is_an_input_error(entity, fix, finished):
    with pytest.raises(hitherto.InputError, match=fix):
        show_explanation(finished("retention"), entity)


def test_users_text_is_neither_markup_nor_a_terminal_command(finished, markup):
    runner = finished("markup")
    explanation = show_explanation(runner, [f"7{markup}"])
    for view in (explanation, show_results(runner.summary()), show_plan(runner)):
        assert markup[:10] in (shown := printed(view))
        assert "\x1b" not in shown
