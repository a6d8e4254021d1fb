"""A copy of a sensitive column is found by its values, and a column that only resembles one is not."""

import numpy as np
import pandas as pd
import pytest

from hitherto.errors import InputError
from tiny import SALES, project, with_columns

RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame({"id": range(200), "sex": RANDOM.choice(["f", "m"], 200), "age": RANDOM.integers(18, 80, 200)})
BUYERS = PEOPLE.sample(900, replace=True, random_state=0).reset_index(drop=True)
SENSITIVE = {"sex": {"type": "category", "sensitive": True}, "age": {"type": "number", "sensitive": True}}


def flipped(share):
    return np.where((BUYERS["sex"] == "f") != (np.random.default_rng(1).random(900) < share), "f", "m")


def read(values, declared):
    sales = pd.DataFrame({"id": BUYERS["id"], "at": "2024-01-05", "amount": 1, "x": values})
    people = {"static": True, "columns": {"id": "id"} | SENSITIVE}
    return project({"sales": (with_columns(SALES, x=declared), sales), "people": (people, PEOPLE)}).history


COPIES = {
    "the same values": (BUYERS["sex"], "category", "sex"),
    "recoded": (BUYERS["sex"] == "f", "flag", "sex"),
    "with a few slips": (flipped(0.02), "category", "sex"),
    "half missing": (BUYERS["sex"].where(BUYERS.index % 2 == 0), "category", "sex"),
    "a year of birth": (2024 - BUYERS["age"], "number", "age"),
}


@pytest.mark.parametrize("case", COPIES)
def test_a_copy_is_refused_until_it_is_sensitive_too(case):
    values, kind, original = COPIES[case]
    with pytest.raises(InputError, match=f"tables.sales.columns.x: .*people.{original}.*`sensitive: true`"):
        read(values, kind)
    assert len(read(values, {"type": kind, "sensitive": True}).tables["sales"]) == 900


@pytest.mark.parametrize(
    ("values", "kind"), [(flipped(0.25), "category"), (np.arange(900), "id"), (BUYERS["id"] * 7 % 200, "number")]
)
def test_a_column_that_is_only_related_or_names_each_row_is_no_copy(values, kind):
    assert len(read(values, kind).tables["sales"]) == 900
