import numpy as np
import pandas as pd
import pytest

from hitherto import InputError
from hitherto.runner import Runner
from shop import Shop, synthetic_events

FAULTS = {
    "older half lost": (
        lambda rows: rows[rows["day"] >= "2024-02"],
        r"orders has \d+ rows, but the last run saw 1,200",
    ),
    "one month lost": (lambda rows: rows[rows["day"].str[:7] != "2024-02"], r"orders has lost \d+ rows of 2024-02,"),
    "some customers lost": (lambda rows: rows[rows["customer"].str[-1] > "2"], "but the last run saw 1,200"),
    "an older export": (lambda rows: rows[rows["day"] < "2024-06-10"], "ends on 2024-06-09, but .* on 2024-06-14"),
    "a column rewritten": (
        lambda rows: rows.assign(amount=rows["amount"].mask(rows.index % 10 == 0, 77)),
        r"orders\.amount has been rewritten in",
    ),
}
HARMLESS = {
    "a few corrections": lambda rows: rows.assign(amount=rows["amount"].mask(rows.index % 100 == 0, 77)),
    "a few deletions": lambda rows: rows[rows.index % 50 > 0],
    "the last row deleted": lambda rows: rows[:-1],
    "another order": lambda rows: rows.sample(frac=1, random_state=0),
    "other last digits": lambda rows: rows.assign(amount=rows["amount"] * (1 + 1e-14)),
    "this month's rows amended": lambda rows: rows.assign(amount=rows["amount"].mask(rows["day"] >= "2024-06", 77)),
}


@pytest.fixture(scope="module")
def _seen(tmp_path_factory):
    shop = Shop.create(tmp_path_factory.mktemp("seen"))
    shop.runner().run("labels")
    return shop


@pytest.fixture
def shop(_seen, tmp_path):
    return _seen.copy(tmp_path / "shop")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_source_that_lost_or_rewrote_its_past_stops_the_run_until_that_is_accepted(shop, fault):
    change, message = FAULTS[fault]
    before = shop.files("**/*.*")
    shop.write("orders", change(shop.table("orders")))
    for _ in range(2):
        with pytest.raises(InputError, match=rf"(?s){message}.*keep_history.*--accept-changes"):
            shop.run()
    assert shop.files("**/*.*") == before
    shop.runner(accept_changes=True).plan()
    shop.add("orders", "c001,2024-06-09,5")
    assert shop.runner().plan()


@pytest.mark.parametrize("change", HARMLESS)
def test_corrections_are_rebuilt_without_a_question(shop, change):
    shop.write("orders", HARMLESS[change](shop.table("orders")))
    assert shop.runner().plan()


def test_a_deliberate_change_of_settings_is_no_change_of_the_source(shop):
    shop.spec["tables"]["orders"]["columns"]["amount"] = {"type": "number", "scale": 0.01}
    shop.spec["tables"]["visits"]["delay"] = "1mo"
    assert shop.runner().plan()


def test_history_that_is_lost_a_little_at_a_time_is_noticed(shop):
    orders = shop.table("orders")
    with pytest.raises(InputError, match="rows of 2023-09"):
        for day in (5, 10, 15, 20):
            shop.write("orders", orders[orders["day"] >= f"2023-09-{day:02}"])
            shop.runner().plan()


def test_losing_the_few_rows_that_completed_a_month_stops_the_run(tmp_path):
    shop = Shop.create(tmp_path)
    shop.write("orders", orders := synthetic_events(1, "amount", until="2024-06-01"))
    shop.runner().run("labels")
    shop.write("orders", orders[orders["day"] < "2024-05-31"])
    with pytest.raises(InputError, match="ends on 2024-05-30"):
        shop.run()


def test_growing_tables_with_late_rows_and_outcomes_filled_in_raise_no_alarm(tmp_path):
    shop, random = Shop.create(tmp_path), np.random.default_rng(0)
    shop.spec["tables"]["orders"]["columns"] |= {"paid": "date", "fee": {"type": "number", "known": "paid"}}
    orders = synthetic_events(1, "amount").assign(day=lambda rows: pd.to_datetime(rows["day"]), fee=1.5)
    entered, paid = (orders["day"] + pd.to_timedelta(random.geometric(rate, 1200) - 1, "D") for rate in (0.5, 0.02))
    for today in pd.date_range("2024-01-20", "2024-06-14", freq="25D"):
        rows = orders.assign(paid=paid.where(paid <= today), fee=orders["fee"].where(paid <= today))
        shop.write("orders", rows[entered <= today])
        assert Runner(shop.project()).run("raw/orders")
