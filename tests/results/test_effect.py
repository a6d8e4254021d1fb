"""The control group: what is issued and delivered, and the effect that it measures. All data is synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from hitherto.results.effect import measure_effect
from shop import Shop


def simulated_lists(random, shares, size, success):
    """A list for each share. Acting prevents `success` of the cases. Gives the rows, and the true difference."""
    share = np.repeat(shares, size)
    chance = np.clip(random.beta(2, 4, len(share)) + share, 0, 1)  # So lists with another share have another rate.
    control = random.random(len(share)) < share
    label = random.random(len(share)) < chance * np.where(control, 1, 1 - success)
    rows = pd.DataFrame({"control": control, "control_share": share, "label": label * 1.0, "weight": 1.0})
    return rows, -success * np.average(chance, weights=share * (1 - share))


@pytest.mark.parametrize(
    ("shares", "size", "success"),
    [([0.1] * 3, 44, 0.25), ([0.1] * 12, 200, 0.25), ([0.1] * 6, 44, 0), ([0.05, 0.05, 0.4], 150, 0.4)],
    ids=["a dozen left alone", "many", "no effect", "the share was changed"],
)
def test_the_interval_holds_a_planted_effect_95_times_in_100(shares, size, success):
    random, held = np.random.default_rng(0), []
    for _ in range(500):
        rows, truth = simulated_lists(random, shares, size, success)
        effect = measure_effect(rows)
        held.append(effect.low <= truth <= effect.high)
    assert np.mean(held) == pytest.approx(0.95, abs=0.025)


def test_nothing_is_measured_without_a_control_group():
    rows = pd.DataFrame({"control": False, "control_share": [0, 0.1], "label": [0.0, 1.0], "weight": 1.0})
    assert measure_effect(rows) is None


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """A shop that issued June's list, scored it again on a later day, and won back all whom it then acted on."""
    shop = Shop.create(tmp_path_factory.mktemp("acted"))
    shop.spec["predict"]["agg"] = "none"
    shop.edit(
        act={"value": 10, "success": 0.5, "cost": 0.1, "control": 0.4},
        training={"top_k": 20},
        deliver={"url": "sqlite:///out.db", "table": "scores"},
    )
    shop.run()
    june = pd.read_csv(shop.out / "actions.csv")
    shop.runner().issue("2024-06-10")
    shop.add_a_month()
    shop.add("orders", *(f"{customer},2024-06-20,5" for customer in june.query("not control")["customer"]))
    shop.run()
    return shop, june


def test_the_effect_compares_the_issued_list_with_its_control_group(acted):
    shop, june = acted
    lists = [pd.read_parquet(path) for path in sorted(shop.out.glob("issued/actions/2024-06-01/*"))]
    assert [f"{rows['as_of'][0]:%d}" for rows in lists] == ["01", "10"]
    listed = pd.concat(lists).drop_duplicates("customer")
    assert pd.concat(lists).groupby("customer")["control"].nunique().max() == 1
    orders = shop.table("orders").assign(day=lambda rows: pd.to_datetime(rows["day"], utc=True))
    bought = orders.merge(listed[["customer", "as_of"]])
    bought = bought[bought["day"].between(bought["as_of"], bought["as_of"] + pd.DateOffset(months=1), inclusive="left")]
    lost = (~listed["customer"].isin(bought["customer"])).groupby(listed["control"].to_numpy())

    summary = json.loads((shop.out / "summary.json").read_text())
    effect = summary["actions"]["effect"]
    assert [effect["acted_rows"], effect["control_rows"]] == list(lost.size())
    assert [effect["acted_rate"], effect["control_rate"]] == pytest.approx(list(lost.mean()))
    assert effect["low"] < effect["difference"] < effect["high"] < 0

    assert "Acting prevented about" in (shop.out / "report.html").read_text()

    (live,) = [line for line in summary["live"] if line["metric"] == "brier"]
    control = listed[listed["control"]][["customer"]].merge(pd.read_parquet(shop.out / "labels/2024-06-01.parquet"))
    control = control.merge(pd.read_parquet(min(shop.out.glob("issued/2024-06-01/*"))), on="customer")
    assert live["control_rows"] == len(control) >= june["control"].sum()
    assert live["control"] == pytest.approx(((control["prediction"] - control["label"]) ** 2).mean())


def issue_june_and_wait(shop, **settings):
    """June's list, and the results of a month later."""
    act = {"value": 10, "cost": 0.1, "control": 0.4}
    shop.edit(act=act, training={"top_k": 20}, cutoffs={"start": "2024-01", "score_from": "2024-06"}, **settings)
    june = shop.run().results().actions
    shop.add_a_month()
    return june, shop.project().backtest(shop.out)


def test_a_time_to_event_s_outcome_is_whether_it_came_within_the_horizon(tmp_path):
    shop = Shop.create(tmp_path)
    june, results = issue_june_and_wait(shop, predict={"kind": "time_to_event", "of": "orders", "horizon": "1mo"})
    first = shop.table("orders").query("day >= '2024-06-01'").groupby("customer")["day"].min()
    first = june["customer"].map(first).fillna("never")
    still_open = first >= "2024-06-15"  # The others' outcomes were in the data when the list was issued.
    outcomes = results.decisions.outcomes
    assert list(outcomes["customer"]) == list(june["customer"][still_open]) != []
    assert list(outcomes["label"]) == list(first[still_open] < "2024-07-01")


def test_an_event_s_outcome_is_its_own_label(tmp_path):
    shop = Shop.create(tmp_path)
    shop.spec["tables"]["orders"]["columns"]["large"] = {"type": "flag", "expr": "amount > 25"}
    shop.spec["tables"]["orders"]["columns"]["amount"]["known"] = "20d"
    june, results = issue_june_and_wait(shop, predict={"kind": "event", "of": "orders.large", "lead": "1d"})
    orders = shop.table("orders").assign(day=lambda rows: pd.to_datetime(rows["day"], utc=True))
    orders["occurrence"] = orders.groupby(["customer", "day"]).cumcount()
    outcomes = results.decisions.outcomes.merge(orders)
    assert len(outcomes) == len(june) > 20
    assert list(outcomes["label"]) == list(outcomes["amount"] > 25)
    assert results.live["control_rows"].max() == june["control"].sum()


def test_actions_are_delivered_once_to_a_table_of_their_own(acted):
    shop, june = acted
    (shop.out / "manifests/report.json").unlink()
    shop.run()
    delivered = pd.read_sql("SELECT * FROM scores_actions", sa.create_engine(f"sqlite:///{shop.folder}/out.db"))
    issued = pd.concat(map(pd.read_parquet, shop.out.glob("issued/actions/*/*")))
    assert len(delivered) == len(issued) == len(delivered.drop_duplicates(["customer", "as_of"]))
    first = delivered[delivered["as_of"].str.startswith("2024-06-01")].sort_values("rank")
    assert list(first["customer"]) == list(june["customer"])
    assert list(first["control"]) == list(june["control"])


def test_a_change_of_act_rebuilds_only_the_report_and_removing_it_keeps_the_record(acted, tmp_path):
    shop = acted[0].copy(tmp_path / "copy")
    record = shop.files("issued/**/*")
    shop.edit(act={"cost": 2})
    assert shop.stale() == {"report": [None]}
    shop.run()
    assert pd.read_csv(shop.out / "actions.csv").empty
    shop.edit(act=None)
    shop.run()
    assert not (shop.out / "actions.csv").exists()
    assert record.items() <= shop.files("issued/**/*").items()
