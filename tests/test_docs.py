"""The README's project runs, the docs' examples are valid, and their tables and links are current."""

import re
import runpy
from itertools import count
from pathlib import Path

import pytest
import yaml

import hitherto
from hitherto.demos import write_demo
from hitherto.validate import read_spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```yaml\n(.*?)```", (ROOT / page).read_text(), re.S)


def test_the_readme_s_project_runs_on_the_demo_s_database(tmp_path):
    write_demo("retention", tmp_path, 0.2)
    (tmp_path / "quits.yaml").write_text(examples("README.md")[0])
    auc = hitherto.load(tmp_path / "quits.yaml").backtest().metrics.query("metric == 'auc'").groupby("model")["value"]
    assert auc.mean()["best"] > auc.mean()["baseline"] == 0.5


@pytest.mark.parametrize("example", examples("docs/features.md") + examples("docs/questions.md"), ids=count())
def test_an_example_of_features_or_a_question_is_valid(example, tmp_path):
    spec = yaml.safe_load(write_demo("retention", tmp_path, 0.05).read_text())
    columns = {"worker_id": "id", "at": "date", "discharged": "date", "score": {"type": "number", "known": "1d"}}
    other = {"time": "at", "columns": columns | dict.fromkeys(("ward", "type", "inspector"), "category")}
    spec["tables"] |= dict.fromkeys(("invoices", "stays", "inspections"), other)
    changes = yaml.safe_load(example)
    read = read_spec(spec | changes)
    assert read.predict.kind == changes.get("predict", spec["predict"])["kind"]


def test_the_examples_of_computed_columns_and_rollups_are_valid():
    tables, features = {}, []
    for example in map(yaml.safe_load, examples("docs/derived-data.md")):
        tables |= example.get("tables", {})
        features += [example["features"]] if "features" in example else []
    spec = {"name": "docs", "entity": "customer", "tables": tables, "predict": {"kind": "event", "of": "invoices.late"}}
    assert [list(read_spec(spec | {"features": each}).features) for each in features] == [
        ["trip_gap", "usual_spend"]
    ] * 2


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.name)
def test_an_example_project_is_valid(path):
    assert read_spec(path).name == path.stem


def test_the_table_of_aggregations_is_current():
    page = (ROOT / "docs" / "features.md").read_text()
    assert runpy.run_path(str(ROOT / "docs" / "tables.py"))["current"](page) == page, "run docs/tables.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
