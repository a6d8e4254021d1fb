"""The examples that open the manual's pages give the results that the pages state."""

import re
from pathlib import Path

import pandas as pd
import yaml

import hitherto

DOCS = Path(__file__).parents[2] / "docs"
WORKERS = {
    "time": "hired",
    "columns": {"worker_id": "id", "hired": "date", "left": "date", "reason": {"type": "category", "known": "left"}},
}


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)[1]


def project_of(page, frames, **settings):
    spec = {"name": "docs", "entity": "worker_id", "complete_until": "2024-09-01"} | settings
    return hitherto.load(spec | yaml.safe_load(first_block(page, "yaml")), frames)


def pay_features(page, frames, features, rows):
    predict = {"kind": "window", "of": "pay", "horizon": "1mo"}
    rows = pd.DataFrame(rows, columns=["worker_id", "as_of"]).astype({"as_of": "datetime64[us]"})
    return project_of(page, frames, predict=predict, features=features).features(rows)


def test_a_backdated_raise_is_seen_once_it_is_entered():
    pay = pd.DataFrame(
        [("Ann", "2023-01-01", "2023-01-01", 50), ("Ann", "2024-03-01", "2024-04-10", 60)],
        columns=["worker_id", "effective", "entered", "salary"],
    )
    features = {"salary": {"of": "pay.salary", "agg": "last"}, "days": {"of": "pay", "agg": "days_since"}}
    seen = pay_features("time.md", {"pay": pay}, features, [("Ann", "2024-04-01"), ("Ann", "2024-05-01")])
    assert list(seen["salary"]) == [50, 60]
    assert seen["days"].iloc[1] == 61


def test_payroll_s_export_is_repaired(tmp_path, monkeypatch):
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "pay_2024.csv").write_text(first_block("data.md", "text"))
    monkeypatch.chdir(tmp_path)
    features = {name: {"of": f"pay.{name}", "agg": "last"} for name in ("salary", "office")}
    features["days"] = {"of": "pay", "agg": "days_since"}
    seen = pay_features("data.md", {}, features, [("1042", "2024-05-01"), ("1043", "2024-05-01")])
    assert list(seen["days"]) == [61, 61]
    assert list(seen["office"]) == ["new york"] * 2
    assert seen["salary"].iloc[0] == 61500
    assert pd.isna(seen["salary"].iloc[1])


def test_a_worker_who_quits_has_the_labels_shown():
    workers = pd.DataFrame(
        [("Ann", "2022-01-01", "2024-05-20", "quit"), ("Bo", "2022-01-01", None, None)],
        columns=list(WORKERS["columns"]),
    )
    covered = WORKERS | {"covers": {"from": "2022-01", "until": "2024-09"}}
    project = project_of("questions.md", {"workers": workers}, tables={"workers": covered})
    labels = pd.concat(project.labels(month) for month in ("2024-02", "2024-03", "2024-05", "2024-06"))
    ann = labels[labels["worker_id"] == "Ann"]
    assert list(ann["label"]) == [0, 1, 1]
    assert list(ann["label_known_at"].dt.strftime("%m-%d")) == ["05-01", "06-01", "08-01"]


def test_the_splitter_s_example_runs():
    names = {}
    exec(first_block("validation.md", "python"), names)
    assert len(names["scores"]["test_score"]) == len(names["dates"]) > 1
