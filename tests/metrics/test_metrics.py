import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from hitherto.catalog.metrics import LABEL_TYPES, metrics_for
from hitherto.metrics.measures import Outcomes, score
from hitherto.metrics.tables import calibration_table, lift_table

ORACLES = {
    ("binary", "auc"): oracle.roc_auc_score,
    ("binary", "average_precision"): oracle.average_precision_score,
    ("binary", "log_loss"): oracle.log_loss,
    ("binary", "brier"): oracle.brier_score_loss,
    ("multiclass", "log_loss"): oracle.log_loss,
    ("multiclass", "brier"): oracle.brier_score_loss,
    ("multiclass", "accuracy"): lambda y, p, **w: oracle.accuracy_score(y, p.argmax(1), **w),
    ("multiclass", "balanced_accuracy"): lambda y, p, **w: oracle.balanced_accuracy_score(y, p.argmax(1), **w),
    ("multiclass", "macro_f1"): lambda y, p, **w: oracle.f1_score(y, p.argmax(1), average="macro", **w),
    ("number", "rmse"): oracle.root_mean_squared_error,
    ("number", "mae"): oracle.mean_absolute_error,
    ("number", "r2"): oracle.r2_score,
}


def scored(labels, predictions, **columns):
    return pd.DataFrame({"label": labels, "prediction": predictions, **columns})


@pytest.mark.parametrize(
    ("target", "metric"),
    [(target, metric) for target in LABEL_TYPES for metric in metrics_for(target) if not metric.endswith("_at_k")],
)
@given(seed=st.integers(0, 1000))
def test_each_metric_agrees_with_scikit_learn_on_weighted_rows_with_ties(target, metric, seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(30) % (2 if target == "binary" else 3))
    predicted = random.dirichlet([1, 1, 1], 30) if target == "multiclass" else random.integers(1, 10, 30) / 10
    weights = random.uniform(0.5, 3, 30)
    expected = ORACLES[target, metric](labels, predicted, sample_weight=weights)
    assert Outcomes(labels, weights).measure(metric, predicted) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("top_k", "precision", "recall"), [(0.2, 1, 1 / 2), (1, 1, 1 / 2), (2, 2 / 3, 2 / 3), (99, 2 / 5, 1)]
)
def test_the_top_k_is_a_share_or_a_count_and_ties_share_its_last_places(top_k, precision, recall):
    values = score(scored([1, 0, 1, 0, 0], [0.9, 0.5, 0.5, 0.5, 0.1]), "binary", top_k)
    assert values["precision_at_k"] == pytest.approx(precision)
    assert values["recall_at_k"] == pytest.approx(recall)
    assert values["lift_at_k"] == pytest.approx(precision / 0.4)


def test_a_constant_prediction_has_no_lift_whatever_the_order_of_rows():
    assert score(scored([1] * 5 + [0] * 45, 0.3), "binary")["lift_at_k"] == pytest.approx(1)


def test_a_metric_that_is_undefined_is_left_out():
    assert set(score(scored([0, 0], [0.1, 0.2]), "binary")) == {"log_loss", "brier", "precision_at_k"}
    assert set(score(scored([0.1] * 3, [1, 2, 3]), "number")) == {"rmse", "mae"}
    assert score(scored([], []), "number") == {}


def test_a_class_that_the_model_never_saw_counts_as_a_miss():
    rows = scored(["a", "new"], ["a", "a"], probability_a=[0.8, 0.6], probability_b=[0.2, 0.4])
    values = score(rows, "multiclass")
    assert values["accuracy"] == 0.5
    assert values["brier"] == pytest.approx((0.04 + 0.04 + 0.36 + 0.16 + 1) / 2)


def test_calibration_bins_hold_equal_numbers_of_rows_and_never_part_a_tie():
    table = calibration_table(scored([0, 0, 1, 1], [0.1, 0.3, 0.6, 0.8]), bins=2)
    assert table.round(6).to_dict("list") == {"predicted": [0.2, 0.7], "observed": [0, 1], "rows": [2, 2]}
    assert calibration_table(scored([0, 1, 1, 1], 0.5))["rows"].tolist() == [4]


def test_lift_ranks_rows_within_their_own_cutoff():
    month = scored([1] + [0] * 9, np.linspace(0.2, 0.1, 10), cutoff="2024-01-01")
    later = month.assign(cutoff="2024-02-01", prediction=month["prediction"] + 0.5)
    table = lift_table(pd.concat([month, later])).set_index("share")
    assert table.loc[0.1].tolist() == pytest.approx([2, 2, 1, 1, 10, 0.45])
    assert table.loc[1.0].tolist() == pytest.approx([20, 2, 0.1, 1, 1, 0.4])


def test_in_lift_a_weight_counts_as_so_many_rows():
    rows = scored([1, 0, 1, 0], [0.9, 0.7, 0.5, 0.1]).assign(weight=[3, 1, 2, 4])
    repeated = rows.loc[rows.index.repeat(rows["weight"])].drop(columns="weight")
    pd.testing.assert_frame_equal(lift_table(rows, tops=[0.2, 5]), lift_table(repeated, tops=[0.2, 5]))
