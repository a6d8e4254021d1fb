"""The list of actions, and what it was worth in the backtest, against plain pandas."""

import copy
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import ttest_rel

import hitherto
from hitherto.errors import InputError
from hitherto.kinds.time_to_event.sequences import channels
from hitherto.report.sections.actions import actions
from hitherto.results.actions import action_list
from hitherto.results.movement import since_last_list
from hitherto.validate import read_spec
from promise import as_it_was
from shop import SPEC, synthetic_events

CUSTOMERS = [f"c{number:03}" for number in range(100)]
ACT = {"value": "spent * 0.3", "success": 0.25, "cost": 1, "skip": "pages > 60", "show": ["owners.owner"]}


def tables():
    """Every customer changes hands on 10 May."""
    owners = [
        pd.DataFrame({"customer": CUSTOMERS, "since": since, "owner": [f"{name} {n % 3}" for n in range(100)]})
        for since, name in (("2023-08-01", "Ada"), ("2024-05-10", "Bo"))
    ]
    orders, visits = synthetic_events(1, "amount"), synthetic_events(2, "pages")
    return {"orders": orders, "visits": visits, "owners": pd.concat(owners, ignore_index=True)}


def spec_with(act=ACT, **changes):
    spec = copy.deepcopy(SPEC)
    spec["tables"]["owners"] = {
        "source": "owners.csv",
        "time": "since",
        "columns": {"customer": "id", "since": "date", "owner": "category"},
    }
    spec["features"]["spent"] = {"of": "orders.amount", "agg": "sum", "window": "90d"}
    spec["predict"]["agg"] = "none"
    return spec | {"models": ["baseline", "rule", "linear"], "training": {"top_k": 8}, "act": act} | changes


@pytest.fixture(scope="module")
def results():
    return hitherto.load(spec_with(ACT | {"control": 0.3}), tables()).backtest()


def stakes(results, cutoff, model="best"):
    """From the source rows, with none of the engine's features or labels."""
    frames, at = tables(), pd.Timestamp(cutoff)

    def total(table, column, start, end):
        rows = frames[table][pd.to_datetime(frames[table]["day"]).between(start, end, inclusive="left")]
        return rows.groupby("customer")[column].sum().reindex(CUSTOMERS, fill_value=0)

    rows = results.predictions.query("cutoff == @cutoff and model == @model").set_index("customer")[["prediction"]]
    rows["value"] = 0.3 * total("orders", "amount", at - pd.Timedelta(days=90), at)
    rows["gain"] = rows["prediction"] * rows["value"] * 0.25 - 1
    rows["case"] = total("orders", "amount", at, at + pd.DateOffset(months=1)) == 0
    rows["earned"] = rows["case"] * rows["value"] * 0.25 - 1
    return rows[total("visits", "pages", at - pd.Timedelta(days=30), at)[rows.index] <= 60]


def test_the_list_has_the_largest_gains_up_to_the_capacity_besides_the_control_group(results):
    actions = results.actions
    expected = stakes(results, "2024-06-01").query("gain > 0").nlargest(len(actions), "gain")
    assert list(actions) == ["rank", "customer", "as_of", "prediction", "value", "gain", "control", "owner", "reasons"]
    assert list(actions["customer"]) == list(expected.index)
    np.testing.assert_allclose(actions[["prediction", "value", "gain"]], expected[["prediction", "value", "gain"]])
    assert (~actions["control"]).sum() == 8 < len(actions)
    assert list(actions["reasons"]) == list(results.latest.set_index("customer")["reasons"][actions["customer"]])


@pytest.mark.parametrize("cutoff", ["2024-04-01", "2024-05-01"])
def test_each_list_s_worth_is_what_its_rows_then_earned(results, cutoff):
    worth = results.decisions.worth.by_cutoff.query("cutoff == @cutoff").set_index("list")
    assert list(worth.index) == ["best", "baseline", "rule", "everyone", "nobody"]
    lists = {name: stakes(results, cutoff, name).query("gain > 0").nlargest(8, "gain") for name in worth.index[:3]}
    lists |= {"everyone": stakes(results, cutoff), "nobody": stakes(results, cutoff).head(0)}
    for name, rows in lists.items():
        expected = [len(rows), rows["case"].sum(), rows["gain"].sum(), rows["earned"].sum()]
        np.testing.assert_allclose(worth.loc[name, ["rows", "cases", "expected", "gain"]].astype(float), expected)


def test_the_curve_is_the_mean_worth_at_each_capacity_and_open_cutoffs_have_none(results):
    worth = results.decisions.worth
    assert set(worth.by_cutoff["cutoff"]) == {"2024-04-01", "2024-05-01"}
    months = [stakes(results, cutoff).query("gain > 0") for cutoff in ("2024-04-01", "2024-05-01")]
    curve = worth.curve.query("list == 'best'")
    expected = [np.mean([rows.nlargest(int(k), "gain")["earned"].sum() for rows in months]) for k in curve["capacity"]]
    np.testing.assert_allclose(curve["gain"], expected)


def test_the_lead_is_a_paired_test_against_the_best_other_list(results):
    worth = results.decisions.worth
    gains = worth.by_cutoff.pivot_table(index="cutoff", columns="list", values="gain")
    assert worth.lead.against == gains[["baseline", "rule", "nobody"]].mean().idxmax()
    interval = ttest_rel(gains["best"], gains[worth.lead.against]).confidence_interval()
    assert (worth.lead.low, worth.lead.high) == pytest.approx(interval)


def test_the_report_has_the_list_and_says_what_is_assumed(results):
    section = actions(results)
    listed, worth, curve, _ = section.blocks
    assert "your assumption that acting changes 25% of cases" in section.lead
    assert [row[5:7] for row in listed.rows] == [
        ("leave alone" if row.control else "act", row.owner) for row in results.actions.itertuples()
    ]
    assert worth.rows[0][:1] + worth.rows[0][4:5] == ["Apr 2024", f"{results.decisions.worth.by_cutoff['gain'][0]:.2f}"]
    assert "the rule's list" in [trace["name"] for trace in curve.figure["data"]]


def test_the_list_is_the_one_that_a_run_on_that_day_would_have_made(results):
    spec, at = spec_with(ACT | {"control": 0.3}), pd.Timestamp("2024-05-01")
    later = hitherto.load(spec, tables())
    past = {name: as_it_was(later.spec, name, frame, at) for name, frame in tables().items()}
    then = hitherto.load(spec | {"complete_until": at.to_pydatetime()}, past).backtest()
    pd.testing.assert_frame_equal(later.actions(at), then.actions, check_categorical=False)
    assert then.actions["owner"].str.startswith("Ada").all()
    assert results.actions["owner"].str.startswith("Bo").all()
    valued = results.decisions.worth.lists.query("cutoff == '2024-05-01'")
    assert list(valued["customer"]) == list(then.actions["customer"][:8])
    newcomers = since_last_list(results).query("is_newcomer")["customer"]
    assert set(newcomers) == set(results.actions["customer"]) - set(then.actions["customer"])


def test_the_control_group_is_its_share_holds_for_a_cutoff_and_is_drawn_anew_at_the_next(results):
    kind, count = results.project_kind, 4000
    act = kind.spec.act.model_copy(update={"skip": None, "show": []})
    ranked = pd.DataFrame({"prediction": np.ones(count), "reasons": ""})
    kind = type(kind)(kind.history)
    kind.spec = kind.spec.model_copy(update={"training": kind.spec.training.model_copy(update={"top_k": count})})

    def control(day):
        rows = pd.DataFrame({"customer": map(str, range(count)), "as_of": pd.Timestamp(day, tz="UTC"), "spent": 99.0})
        return action_list(kind, act, rows, ranked)["control"]

    assert control("2024-05-01").mean() == pytest.approx(0.3, abs=0.025)
    assert control("2024-05-01").equals(control("2024-05-20"))
    assert (control("2024-05-01") & control("2024-06-01")).mean() == pytest.approx(0.09, abs=0.015)


def test_a_shown_column_reaches_no_automatic_feature_or_sequence():
    def read(show):
        spec = spec_with({"show": show}, features={}, auto_features=True)
        spec["tables"]["visits"]["columns"]["long"] = {"type": "flag", "expr": "pages > 20"}
        project = hitherto.load(spec, tables())
        lines = [*project.kind.features.values(), *(line for lines in channels(project.spec) for line in lines)]
        text = " ".join(line.model_dump_json(exclude_defaults=True) for line in lines)
        return {column for column in ("owners.owner", "visits.pages", "visits.long") if column in text}

    assert read([]) == {"owners.owner", "visits.pages", "visits.long"}
    assert read(["owners.owner", "visits.pages"]) == set()


def test_a_time_to_event_is_listed_by_its_chance_within_the_horizon():
    spec = spec_with({"value": 10, "cost": 2, "show": "bought"}, models=["baseline", "linear"], training={})
    spec["predict"] = {"kind": "time_to_event", "of": "orders", "horizon": "1mo"}
    results = hitherto.load(spec, tables()).backtest()
    likeliest = results.latest.nlargest(round(len(results.latest) / 10), "probability")
    np.testing.assert_allclose(results.actions["gain"], likeliest["probability"] * 10 - 2)
    assert results.actions["bought"].min() > 0
    april = results.scored.query("cutoff == '2024-04-01' and model == 'best'")
    listed = april.nlargest(round(len(april) / 10), "probability")
    cases = ((listed["observed"] == 1) & (listed["label"] < 30)).sum()
    assert results.decisions.worth.by_cutoff["gain"][0] == pytest.approx(10 * cases - 2 * len(listed))


def test_events_are_listed_with_their_own_columns():
    frames = tables()
    orders = frames["orders"].assign(order=lambda rows: rows.index.astype(str), note=lambda rows: "n" + rows["order"])
    frames["orders"] = orders.assign(late=np.random.default_rng(0).random(len(orders)) < orders["amount"] / 60)
    spec = spec_with({"value": "amount", "cost": 5, "show": ["orders.note", "amount"]}, population=None)
    spec["tables"]["orders"]["key"] = "order"
    spec["tables"]["orders"]["columns"] |= {"order": "id", "note": "text", "late": {"type": "flag", "known": "2d"}}
    spec["predict"] = {"kind": "event", "of": "orders.late", "given": "amount"}
    results = hitherto.load(spec, frames).backtest()
    june = results.latest.merge(orders[["order", "amount"]], on="order")
    expected = june.assign(gain=june["prediction"] * june["amount"] - 5).nlargest(8, "gain")
    assert set(results.actions["order"]) == set(expected["order"])
    assert list(results.actions["note"]) == list("n" + results.actions["order"])


@pytest.mark.parametrize(
    ("act", "message"),
    [
        ({"value": "spend * 2"}, 'act.value: there is no stored feature "spend". Did you mean "spent"'),
        ({"success": 25}, "act.success: Input should be less than or equal to 1"),
        ({"control": 1}, "act.control: Input should be less than 1"),
        ({"show": "owners.name"}, 'table "owners" has no column "name"'),
        ({"show": "owners.age"}, "owners.age is sensitive"),
        ({"show": "owners.customer"}, "is on the list already"),
        ({"show": "visits.pages"}, "features.pages: visits.pages is in act.show, so it cannot reach a model"),
    ],
)
def test_a_mistake_in_act_is_named(act, message):
    spec = spec_with(act)
    spec["tables"]["owners"]["columns"]["age"] = {"type": "number", "sensitive": True}
    with pytest.raises(InputError, match=message):
        read_spec(spec)


def test_what_only_the_data_can_tell_is_refused_before_any_model_is_fitted(tmp_path):
    counting = spec_with()
    counting["predict"]["agg"] = "count"
    for spec, message in (
        (counting, "needs the chance of a yes or no"),
        (spec_with({"value": "spend"}, auto_features=True), 'act.value: there is no feature "spend"'),
    ):
        with pytest.raises(InputError, match=message):
            hitherto.load(spec, tables()).backtest(tmp_path)
        assert not list(tmp_path.iterdir())


def test_the_manual_s_example_is_valid():
    page = (Path(__file__).parents[2] / "docs" / "decisions.md").read_text()
    spec = spec_with() | yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    spec["tables"]["calls"] = spec["tables"]["visits"]
    spec["tables"]["customers"] = {"static": True, "columns": {"customer": "id", "name": "text"}}
    assert read_spec(spec).act.names == {"spend_8w", "days_since_call"}
