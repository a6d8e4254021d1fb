"""Every YAML block in the manual loads, and the README's project runs."""

import re
from pathlib import Path

import pytest
import yaml
from dagster._core.instance.config import dagster_instance_config

import hitherto
from hitherto.demos import write_demo
from hitherto.validate import read_spec

ROOT = Path(__file__).parents[2]
CONTEXTS = yaml.safe_load(Path(__file__).with_name("contexts.yaml").read_text())


def blocks(page):
    return re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)


EXAMPLES = [
    pytest.param(page.name, block, id=f"{page.name}-{number}")
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    for number, block in enumerate(blocks(page), 1)
]


def completed(page, example):
    """A whole spec as it is, and a part of one laid over its page's context."""
    if "name" in example:
        return example
    context = CONTEXTS.get(page, CONTEXTS["shop"])
    return context | example | {"tables": context["tables"] | example.get("tables", {})}


@pytest.mark.parametrize(("page", "block"), EXAMPLES)
def test_a_yaml_block_loads(page, block, tmp_path):
    example = yaml.safe_load(block)
    if block.startswith("# dagster.yaml"):
        (tmp_path / "dagster.yaml").write_text(block)
        assert set(dagster_instance_config(str(tmp_path))[0]) >= set(example)
    else:
        (tmp_path / "docs.yaml").write_text(yaml.safe_dump(completed(page, example), sort_keys=False))
        assert set(read_spec(tmp_path / "docs.yaml").model_fields_set) >= set(example)


def test_a_part_of_a_spec_is_checked_against_its_context():
    mistaken = {"features": {"spend": {"of": "orders.amont", "agg": "sum"}}}
    with pytest.raises(hitherto.InputError, match='no column "amont"'):
        read_spec(completed("toolbox.md", mistaken))


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.name)
def test_an_example_project_is_valid(path):
    assert read_spec(path).name == path.stem


def test_the_readme_s_project_runs_on_the_demo_s_database(tmp_path):
    write_demo("retention", tmp_path, 0.2)
    (tmp_path / "quits.yaml").write_text(blocks(ROOT / "README.md")[0])
    auc = hitherto.load(tmp_path / "quits.yaml").backtest().metrics.query("metric == 'auc'").groupby("model")["value"]
    assert auc.mean()["best"] > auc.mean()["baseline"] == 0.5
