"""Columns and lists that show today's state are found by their values, and honest predictors are not."""

import numpy as np
import pandas as pd
import pytest

from exports import EXPORTS, dates, declared, named_by, planted_in, project_of, so_far
from hitherto.checks.traces import findings
from hitherto.errors import CheckFailed

# Each is found only in some exports of this size. docs/benchmarks.md says how often.
FAINT = {"customers.today_orders_last_month", "customers.today_orders_with_returns", "today_mostly_open"}


@pytest.mark.parametrize("export", EXPORTS)
def test_what_was_planted_is_found_and_nothing_else(export):
    planted = EXPORTS[export](np.random.default_rng(1), 3000, planted=True)
    assert named_by(findings(planted.history)) - FAINT == planted_in(planted.spec) - FAINT


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("seed", range(4))
def test_an_honest_export_passes_however_well_its_columns_predict(export, seed):
    assert findings(EXPORTS[export](np.random.default_rng(seed), 600, planted=False).history) == []


def small_shop():
    random = np.random.default_rng(0)
    joined = random.uniform(0, 500, 500)
    who = random.integers(0, 500, 3000)
    orders = pd.DataFrame({"id": who, "am": dates(random.uniform(joined[who], 730)), "betrag": random.random(3000)})
    counts = orders.groupby("id").size().reindex(range(500), fill_value=0)
    return orders, pd.DataFrame({"id": range(500), "seit": dates(joined), "merkmal": counts})


QUESTIONS = {
    "window": {"of": "orders", "horizon": "1mo"},
    "event": {"of": "orders.betrag"},
    "forecast": {"of": "orders.betrag", "period": "1mo", "agg": "sum", "distances": [1, 1]},
    "time_to_event": {"of": "orders", "horizon": "1mo"},
}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_a_run_of_any_kind_stops_on_evidence_from_after_its_last_cutoff(kind):
    orders, customers = small_shop()
    tables = {"orders": declared(orders, "am", delay="1d"), "kunden": declared(customers, "seit")}
    cutoffs = {"start": "2022-04", "score_from": "2022-06", "end": "2022-06"}
    question = QUESTIONS[kind] | {"kind": kind}
    asked = project_of(tables, True, "", predict=question, cutoffs=cutoffs, models=["baseline"], auto_features=False)
    with pytest.raises(CheckFailed, match=r"kunden.merkmal equals the number of orders.*`snapshots`.*`keep_history"):
        asked.backtest()


def test_a_column_or_a_list_that_is_vouched_for_passes():
    orders, customers = small_shop()
    stayers = customers[customers["id"].isin(orders["id"][orders["am"] > dates(660)])]
    tables = {"orders": declared(orders, "am"), "kunden": declared(stayers, "seit")}
    columns = tables["kunden"][0]["columns"]
    assert named_by(findings(project_of(tables, True, "orders").history)) == {"kunden", "kunden.merkmal"}
    columns |= {"id": {"type": "id", "vouched": True}, "merkmal": {"type": "number", "vouched": True}}
    assert findings(project_of(tables, True, "orders").history) == []


def test_a_bare_list_of_those_who_stayed_matters_only_where_it_is_used():
    orders, _ = small_shop()
    stayers = orders.loc[orders["am"] > dates(660), ["id"]].drop_duplicates()
    tables = {"orders": declared(orders, "am"), "kunden": declared(stayers)}
    unused = project_of(tables, True, "orders", cutoffs={"start": "2023-01", "score_from": "2023-03", "end": "2023-03"})
    assert findings(unused.history) == [] and "kunden" not in str(unused.kind.features)
    assert named_by(findings(project_of(tables, True, "orders", population={"of": "kunden"}).history)) == {"kunden"}


def test_a_total_of_something_other_than_the_entity_is_found_through_its_id():
    orders, products = small_shop()
    orders = orders.rename(columns={"id": "product_id"}).assign(id=np.arange(len(orders)) % 40)
    products = products.rename(columns={"id": "product_id"}).drop(columns="seit")
    tables = {"orders": declared(orders, "am"), "products": declared(products)}
    assert named_by(findings(project_of(tables, True, "orders").history)) == {"products.merkmal"}


@pytest.mark.parametrize(("second_starts", "timed_by"), [(400, ["campaigns.start"]), (-50, [])])
def test_a_static_table_of_links_may_not_name_what_has_not_begun(second_starts, timed_by):
    campaigns = pd.DataFrame({"campaign_id": [1, 2], "start": dates([-90, second_starts])})
    members = pd.DataFrame({"campaign_id": [1, 2] * 100, "id": np.arange(200) // 2})
    tables = {"orders": declared(small_shop()[0], "am"), "campaigns": declared(campaigns, "start")}
    found = findings(project_of(tables | {"members": declared(members)}, True, "orders").history)
    assert [each.timed_by for each in found] == timed_by


def test_rows_that_share_a_date_and_a_value_because_they_share_a_customer_pass():
    orders, _ = small_shop()
    random, who = np.random.default_rng(1), orders["id"] % 100
    orders = orders.assign(id=who, went_paperless=so_far(random.uniform(0, 730, 100)[who]))
    orders["country"] = random.choice(list("abcd"), 100)[who]
    assert findings(project_of({"orders": declared(orders, "am")}, True, "orders").history) == []
