import csv
import io
import json

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hitherto
from hitherto.catalog.checks import checks_of
from hitherto.catalog.stages import stage_names
from hitherto.store.formats import to_csv, to_json


@pytest.fixture(scope="module")
def backtest(finished):
    return finished.project().backtest()


def test_a_run_writes_the_documented_files_and_columns(finished):
    columns = {
        "labels": ["customer", "as_of", "label", "label_known_at"],
        "features": ["customer", "as_of", "bought", "pages"],
        "predictions": ["customer", "as_of", "model", "prediction"],
    }
    for stage, names in columns.items():
        assert list(pd.read_parquet(finished.out / stage / "2024-04-01.parquet")) == names
    assert list(pd.read_csv(finished.out / "metrics.csv")) == ["cutoff", "model", "metric", "value", "rows"]
    assert "<html" in (finished.out / "report.html").read_text()


def test_the_newest_cutoff_is_predicted_ranked_and_explained_before_it_has_labels(finished):
    latest = pd.read_csv(finished.out / "predictions.csv")
    assert list(latest) == ["rank", "customer", "as_of", "prediction", "reasons"]
    assert set(latest["as_of"].str[:10]) == {"2024-06-01"}
    assert list(latest["rank"]) == list(range(1, len(latest) + 1))
    assert latest["prediction"].is_monotonic_decreasing
    assert "orders" in latest["reasons"].iloc[0]
    assert pd.read_parquet(finished.out / "labels/2024-06-01.parquet")["label"].isna().all()


def test_a_score_is_that_of_the_stored_predictions_against_the_source(finished):
    orders = finished.table("orders")
    bought = set(orders[orders["day"].str.startswith("2024-05")]["customer"])
    best = pd.read_parquet(finished.out / "predictions/2024-05-01.parquet").query("model == 'best'")
    metrics = pd.read_csv(finished.out / "metrics.csv").set_index(["cutoff", "model", "metric"])
    expected = roc_auc_score(best["customer"].isin(bought), best["prediction"])
    assert metrics.loc["2024-05-01", "best", "auc"].tolist() == pytest.approx([expected, len(best)])


def test_a_backtest_in_memory_equals_the_stored_run(finished, backtest):
    stored = finished.runner().results()
    for name in ("metrics", "predictions", "labels", "latest"):
        pd.testing.assert_frame_equal(getattr(backtest, name), getattr(stored, name), check_exact=True)
    summary = json.loads((finished.out / "summary.json").read_text())
    assert summary["scores"] == backtest.summary()["scores"] != []


def test_a_backtest_of_frames_leaves_nothing_on_disk(shop, backtest, monkeypatch):
    monkeypatch.chdir(shop.folder)
    before = set(shop.folder.iterdir())
    results = hitherto.load(shop.spec, tables={name: shop.table(name) for name in shop.spec["tables"]}).backtest()
    pd.testing.assert_frame_equal(results.predictions, backtest.predictions)
    assert set(shop.folder.iterdir()) == before


def test_each_partition_has_exactly_the_checks_that_the_spec_alone_lists(finished, backtest):
    spec = finished.project().spec
    done = [manifest for manifest in backtest.manifests if manifest.status == "done"]
    assert {manifest.stage for manifest in done} == set(stage_names(spec)[:-1])
    for manifest in done:
        assert {each.check for each in manifest.verdicts} == set(checks_of(spec, manifest.stage))


def test_a_model_learns_only_from_earlier_rows_within_its_history(shop):
    shop.spec["training"] = {"history": "2mo"}
    runner = shop.runner()
    key, fitted = runner.model_at("2024-05-20")
    assert key == "2024-05-01"
    assert set(fitted.trained_on["as_of"].dt.month) == {3, 4}


def test_refit_never_serves_every_cutoff_from_the_first_model(shop):
    shop.spec["training"] = {"refit": "never"}
    manifests = shop.runner().run("predictions", ["2024-04-01", "2024-06-01"])
    assert [manifest.metadata["fitted_at"] for manifest in manifests] == ["2024-04-01"] * 2
    assert list(shop.files("models/*")) == ["models/2024-04-01.pickle"]


def test_a_cutoff_with_nothing_to_learn_from_is_skipped_with_the_reason(shop):
    shop.spec["cutoffs"] = {"start": "2024-01", "score_from": "2024-01", "end": "2024-02"}
    results = shop.project().backtest()
    assert results.missing == {"2024-01-01": "there are no earlier rows to learn from"}
    assert results.latest_cutoff == "2024-02-01"


def test_predicting_at_a_cutoff_gives_that_cutoffs_predictions(finished, backtest):
    pd.testing.assert_frame_equal(finished.project().predict("2024-06-01"), backtest.latest, check_exact=True)


def test_predicting_between_cutoffs_sees_no_later_row(ran):
    before = ran.project().predict("2024-05-20", out=ran.out)
    assert set(before["as_of"]) == {pd.Timestamp("2024-05-20", tz="UTC")}
    for name in ran.spec["tables"]:
        ran.write(name, ran.table(name).query("day < '2024-05-20'"))
    pd.testing.assert_frame_equal(ran.project().predict(), before, check_exact=True)


@pytest.mark.parametrize(("at", "message"), [("2024-02-10", "first cutoff with a model"), ("soon", "is not a time")])
def test_a_time_that_cannot_be_predicted_is_refused(finished, at, message):
    with pytest.raises(hitherto.InputError, match=message):
        finished.project().predict(at)


def test_a_bad_row_is_in_quarantine_until_it_is_removed(ran):
    clean = ran.table("visits")
    ran.add("visits", "c001,2024-06-10,=1+1")
    assert ran.stale() == {"report": [None]}
    assert ran.run().summary()["quarantined"] == {"orders": 0, "visits": 1}
    assert pd.read_csv(ran.out / "quarantine/visits.csv")[["line", "pages"]].values.tolist() == [[1202, "'=1+1"]]
    ran.write("visits", clean)
    ran.run()
    assert not ran.files("quarantine/*")


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@A1", "'@A1"),
        ("-2+3", "'-2+3"),
        (" +x", "' +x"),
        ("\tx", "'\tx"),
        ("-7", "-7"),
        ("a\r=b", "a\r=b"),
    ],
)
@pytest.mark.parametrize("dtype", ["str", "category", "object"])
def test_a_spreadsheet_is_given_text_as_text(text, cell, dtype):
    frame = pd.DataFrame({text: pd.Series([text, None], dtype=dtype), "number": [-1.5, 2]})
    rows = list(csv.reader(io.StringIO(to_csv(frame).decode(), newline="")))
    assert rows == [[cell, "number"], [cell, "-1.5"], ["", "2"]]


def test_json_holds_null_where_a_number_is_not_finite():
    frame = pd.DataFrame({"value": [float("nan"), float("inf")], "at": pd.to_datetime([None, "2024-01-01"])})
    assert json.loads(to_json(frame)) == [{"value": None, "at": None}, {"value": None, "at": "2024-01-01T00:00:00"}]


def test_a_stored_category_list_tells_nothing_of_later_values(shop):
    visits = shop.table("visits")
    shop.write("visits", visits.assign(device=visits["day"].map(lambda day: "old" if day < "2024-03" else "new")))
    shop.spec["tables"]["visits"]["columns"]["device"] = "category"
    shop.spec["features"]["device"] = {"of": "visits.device", "agg": "last"}
    runner = shop.runner()
    runner.run("features", ["2024-01-01"])
    assert list(runner.read("features", "2024-01-01")["device"].cat.categories) == ["old"]
