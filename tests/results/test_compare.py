"""Specs side by side, against scikit-learn and SciPy on the rows that they share."""

import copy

import pandas as pd
import pytest
import yaml
from scipy.stats import ttest_rel
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import hitherto
from dagster_hitherto.cli.app import app
from hitherto.errors import InputError
from shop import Shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Beside its own file, a copy with the same name, a narrower population and only the weaker feature."""
    shop = Shop.create(tmp_path_factory.mktemp("shop"))
    shop.edit(cutoffs={"start": "2023-11", "score_from": "2024-02"}, training={"top_k": 10})
    other = shop.spec | {"features": {"pages": shop.spec["features"]["pages"]}}
    other["population"] = {"of": "orders", "within": "60d"}
    (shop.folder / "lean.yaml").write_text(yaml.safe_dump(other))
    return shop


def changed(shop, **predict):
    spec = copy.deepcopy(shop.spec) | {"name": "other", "folder": shop.folder}
    spec["predict"] |= predict
    return spec


def test_specs_are_scored_tested_and_overlapped_on_the_rows_that_they_share(shop):
    found = hitherto.compare(shop.path, shop.folder / "lean.yaml", stored=True)
    ours = shop.project().backtest(shop.out)
    theirs = hitherto.load(shop.folder / "lean.yaml").backtest(shop.out.with_name("shop.lean"))

    def shared(attribute):
        frames = (getattr(each, attribute).query("model == 'best'") for each in (ours, theirs))
        return pd.merge(*frames, on=["cutoff", "customer"]).groupby("cutoff")

    auc = pd.DataFrame(
        [[roc_auc_score(rows["label_x"], rows[f"prediction_{x}"]) for x in "xy"] for _, rows in shared("scored")]
    )
    (verdict,) = found.comparison
    assert (verdict.model, verdict.against, found.metric, verdict.cutoffs) == ("lean", "shop", "auc", 4)
    assert verdict.difference == pytest.approx((auc[1] - auc[0]).mean())
    assert verdict.p_value == pytest.approx(ttest_rel(auc[1], auc[0]).pvalue)
    assert found.shared_rows == shared("scored").size().sum() < found.rows["shop"]

    tops = [[set(rows.nlargest(10, f"prediction_{x}").index) for x in "xy"] for _, rows in shared("predictions")]
    assert list(found.overlap["shared"]) == [len(one & other) for one, other in tops]
    assert sorted(found.differences.index) == ["features.bought", "population.within"]


def test_the_command_gives_a_verdict_and_issues_nothing(shop):
    done = CliRunner().invoke(app, ["compare", str(shop.path), str(shop.folder / "lean.yaml")])
    said = " ".join(done.output.split())
    assert done.exit_code == 0
    assert "shop. It is ahead at" in said and "population.within (not set) 60d" in said
    assert not list(shop.folder.glob("output/*/issued"))


@pytest.mark.parametrize(
    ("predict", "why"),
    [
        ({"horizon": "2mo"}, "the horizon is one month in one, and 2 months in the other"),
        ({"where": "amount > 20"}, r"on \d+ of \d+ shared rows: c0.* has 1.0 in one, and 0.0 .* in predict.where\."),
        ({"agg": "count"}, "They differ in predict.agg"),
    ],
)
def test_specs_whose_labels_differ_are_refused_before_anything_is_built(shop, tmp_path, predict, why):
    with pytest.raises(InputError, match=why):
        hitherto.compare(shop.path, changed(shop, **predict), out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_another_way_to_write_the_same_labels_is_compared(shop):
    found = hitherto.compare(shop.path, changed(shop, where="amount > 0"), stored=True)
    assert found.comparison[0].difference == 0
    assert list(found.differences.index) == ["predict.where"]
    assert found.overlap["shared"].eq(10).all()
