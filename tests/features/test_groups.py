"""Finding the groups that a table's rows come in."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitherto.features.groups import find_group
from hitherto.features.keys import Keys


def receipts(seconds):
    """Lines of 300 receipts, each scanned within so many seconds. Customers change their plan twice a year."""
    chance = np.random.default_rng(0)
    receipt, starts = chance.integers(0, 300, 1500), chance.integers(0, 365 * 86_400, 300)
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(starts[receipt] + chance.integers(0, seconds, 1500), unit="s")
    ids = {"id": receipt % 10, "receipt": receipt, "store": receipt % 3, "product": chance.integers(0, 20, 1500)}
    return pd.DataFrame(ids | {"at": at, "line": range(1500), "plan": at.month // 5})


@pytest.mark.parametrize("seconds", [1, 600])
def test_the_receipt_is_found_among_the_ids_of_receipt_lines(seconds):
    assert find_group(receipts(seconds), ["id"], "at", ["line", "store", "product", "plan", "receipt"]) == "receipt"


def test_without_its_id_a_receipt_is_the_lines_of_one_time():
    assert find_group(receipts(1), ["id"], "at", ["store", "product", "plan"]) == "at"


@pytest.mark.parametrize("lines", [receipts(600), receipts(1).drop_duplicates("receipt"), receipts(1).iloc[:0]])
def test_stores_products_and_plans_are_no_occasions(lines):
    assert find_group(lines, ["id"], "at", ["line", "store", "product", "plan"]) is None


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "c", None])] * 3), max_size=8))
def test_keys_are_numbered_in_their_order_as_pandas_numbers_them(rows):
    frame = pd.DataFrame(rows, columns=list("xyz"), dtype="str").astype("category")
    keys = Keys.of([frame[name].array for name in frame], len(frame))
    assert list(keys.codes) == list(frame.groupby(list(frame), observed=True).ngroup().fillna(-1))
    assert list(keys.labels) == sorted({row for row in rows if None not in row})
