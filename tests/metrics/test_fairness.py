import numpy as np
import pandas as pd
import pytest

from hitherto.metrics.fairness import POOLED, fairness_table


def table(groups, target="binary", months=1, **columns):
    people = pd.DataFrame({"id": np.arange(len(groups)).astype(str), "label": 0.0, "prediction": 0.5} | columns)
    scored = pd.concat([people.assign(cutoff=month) for month in range(months)])
    sensitive = pd.concat([pd.DataFrame({"trait": groups})] * months)
    return fairness_table(scored, sensitive, ["id"], target, top_k=0.25).set_index("group")


def test_selection_rates_and_errors_are_given_for_each_group():
    prediction = np.repeat([0.9, 0.1, 0.9, 0.1], [15, 25, 5, 35])
    label = np.repeat([1.0, 0, 1, 0], [10, 30, 10, 30])
    found = table(["a"] * 40 + ["b"] * 40, months=2, prediction=prediction, label=label)
    columns = ["entities", "rows", "selection_rate", "selection_ratio", "false_positive_rate", "false_negative_rate"]
    assert found.loc["a", columns].tolist() == pytest.approx([40, 80, 15 / 40, 1, 5 / 30, 0])
    assert found.loc["b", columns].tolist() == pytest.approx([40, 80, 5 / 40, 1 / 3, 0, 0.5])


def test_a_few_people_stay_hidden_however_many_rows_they_have_and_cannot_be_had_by_subtraction():
    found = table(["large"] * 50 + ["middle"] * 25 + ["tiny"] * 2, months=30)
    assert found["entities"].to_dict() == {POOLED: 27, "large": 50}


def test_nothing_is_shown_when_everyone_together_is_too_few():
    assert table(["a"] * 5 + ["b"] * 5).empty


def test_a_number_is_compared_by_quartile_and_numeric_errors_are_given():
    found = table(np.arange(100.0), "number", label=np.arange(100.0), prediction=np.arange(100.0) + 2)
    assert found["mae"].to_dict() == dict.fromkeys(["up to 24", "over 24, up to 49", "over 49, up to 74", "over 74"], 2)
