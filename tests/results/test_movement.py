"""Why a score moved, and who is new to the list, against the stored predictions."""

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import hitherto
from hitherto.commands.since import show_move
from hitherto.errors import InputError
from hitherto.report import words
from hitherto.results.movement import move_of, since_last_list
from shop import Shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop.create(tmp_path_factory.mktemp("shop"))
    shop.spec["features"]["ever"] = {"of": "orders", "agg": "any"}
    shop.run()
    return shop


def best(shop, month):
    rows = pd.read_parquet(shop.out / f"predictions/2024-{month}-01.parquet")
    return rows.query("model == 'best'").set_index("customer")["prediction"]


def said(renderable):
    console = Console(width=200)
    return " ".join("".join(part.text for part in console.render(renderable)).split())


def test_a_move_is_split_between_the_data_and_the_model_and_then_among_the_features(shop):
    runner, customer = shop.runner(), (best(shop, "06") - best(shop, "04")).abs().idxmax()
    kind, times = runner.project.kind, pd.to_datetime(["2024-04-01", "2024-06-01"], utc=True)
    rows = runner.project.features(pd.DataFrame({"customer": customer, "as_of": times}))
    (_, april), (_, june) = map(runner.model_at, times)
    move = move_of(kind, april, rows, june, rows.tail(1))
    assert [move.before, move.after] == pytest.approx([best(shop, month)[customer] for month in ("04", "06")])

    never = hitherto.load(shop.spec | {"folder": shop.folder, "training": {"refit": "never"}})
    assert move.between == pytest.approx(never.predict("2024-06-01").set_index("customer")["prediction"][customer])
    assert move.from_model != 0
    effects = move.features["effect"]
    assert effects.sum() == pytest.approx(move.from_data)
    assert "ever" not in effects and effects["as_of"] == pytest.approx(0)

    # With two features, a Shapley value is the mean of changing it first and changing it last.
    corners = rows.iloc[[0, 0, 1, 1]].assign(pages=rows["pages"].to_numpy()[[0, 1, 0, 1]])
    scores = april.predict(kind, corners).query("model == 'best'")["prediction"].to_numpy()
    assert effects["bought"] == pytest.approx(np.mean(scores[2:] - scores[:2]))


def test_the_command_says_both_scores_and_blames_no_model_that_was_not_refitted(shop):
    shown = said(show_move(shop.runner(), ["c050"], "2024-05-01"))
    assert "c050 from 1 May 2024 to 1 Jun 2024" in shown
    assert f"{100 * (best(shop, '06')['c050'] - best(shop, '05')['c050']):+.1f} points" in shown
    shown = said(show_move(shop.runner(), ["c050"], "2024-05-01", "2024-05-20"))
    assert "a refitted model 0.0 points it is the same model" in shown


@pytest.mark.parametrize(
    ("since", "message"),
    [
        ("2024-06-05", "Choose a time before it"),
        ("2024-02-01", "there is no model from before"),
        ("soon", "not a time"),
    ],
)
def test_a_time_that_has_no_earlier_score_is_refused(shop, since, message):
    with pytest.raises(InputError, match=message):
        show_move(shop.runner(), ["c050"], since)


@pytest.mark.parametrize(
    "predict",
    [
        {"kind": "forecast", "of": "orders.amount", "period": "1mo", "agg": "sum", "distances": [1, 2]},
        {"kind": "time_to_event", "of": "orders", "horizon": "1mo"},
        {"kind": "window", "of": "orders.amount", "agg": "sum", "horizon": "1mo", "at": "visits"},
    ],
    ids=lambda predict: predict["kind"],
)
def test_a_move_joins_the_stored_scores_in_every_kind(tmp_path, predict):
    shop = Shop.create(tmp_path)
    shop.edit(predict=predict, population=None, cutoffs={"start": "2024-01", "score_from": "2024-05"})
    runner = shop.runner()
    runner.run_all(report=False)
    scores, times = [], []
    for key in ("2024-05-01", "2024-06-01"):
        rows = runner.read("predictions", key).query("model == 'best' and customer == 'c099'")
        times.append(f"{rows['as_of'].max():%Y-%m-%d}")
        scores.append(rows[runner.project.kind.score_column].tail(runner.project.kind.labels_a_row).sum())
    spell = words.percent if predict["kind"] == "time_to_event" else words.number
    assert f"from {spell(scores[0])} to {spell(scores[1])}" in said(show_move(runner, ["c099"], times[0]))


def test_newcomers_are_in_the_top_now_and_were_not_before(shop):
    rows = since_last_list(shop.runner().results()).set_index("customer")
    may, june = (best(shop, month) for month in ("05", "06"))
    tops = [set(scores.nlargest(round(len(scores) / 10)).index) for scores in (may, june)]
    assert set(rows.index[rows["is_newcomer"]]) == tops[1] - tops[0] != set()
    np.testing.assert_array_equal(rows["previous"], may.reindex(rows.index))
