"""Our boosting, held against scikit-learn's where no column is sampled and every value has a bin of its own."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from hitherto.learn.boosting import BoostedClassifier, BoostedRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 30, (1500, 8)) / 10
Y = 2 * X[:, 5] + 2 * np.abs(X[:, 2] - 1.5) + RANDOM.normal(0, 0.3, 1500)
GAPPY = np.where(RANDOM.random(X.shape) < [0, 0, 0.2, 0, 0, 0.1, 0.5, 0], np.nan, X)
WEIGHTS = RANDOM.uniform(0.2, 3, 1500)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("limits", [{"max_leaf_nodes": 9}, {"max_leaf_nodes": None, "max_depth": 3}], ids=str)
@pytest.mark.parametrize("labels", [Y, Y > 4, np.digitize(Y, [3, 5])], ids=["number", "binary", "three classes"])
def test_the_trees_are_those_of_scikit_learn(labels, limits, weights):
    settings = {"max_iter": 8, "learning_rate": 0.2, "min_samples_leaf": 25, "l2_regularization": 3.0} | limits
    ours, theirs, output = (
        (BoostedRegressor, HistGradientBoostingRegressor, "predict")
        if labels.dtype == float
        else (BoostedClassifier, HistGradientBoostingClassifier, "predict_proba")
    )
    found = getattr(ours(max_features=1.0, **settings).fit(GAPPY, labels, weights), output)(GAPPY)
    expected = getattr(theirs(**settings).fit(GAPPY, labels, weights), output)(GAPPY)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("weight", "median"), [(0.3, 0), (3, 100)])
def test_the_median_follows_the_weights_and_not_the_size_of_outliers(weight, median):
    twice, labels, weights = np.vstack([X, X]), np.r_[Y, Y + 100], np.repeat([1, weight], len(X))
    model = BoostedRegressor(median=True, max_features=1.0).fit(twice, labels, weights)
    assert np.abs(model.predict(X) - Y - median).mean() < 0.7


def test_a_value_that_was_never_missing_in_training_goes_with_most_rows():
    model = BoostedRegressor(max_iter=100, learning_rate=0.3).fit(X[:, :1], 10.0 * (X[:, 0] > 0.5))
    assert model.predict(np.array([[np.nan], [-np.inf], [np.inf]])) == pytest.approx([10, 0, 10], abs=0.01)


def test_the_pilot_keeps_the_columns_that_matter():
    used = BoostedRegressor(max_iter=20, max_columns=2).fit(X, Y).attributions(X).any(axis=0)
    assert np.flatnonzero(used).tolist() == [2, 5]


def test_each_stage_is_what_a_shorter_fit_gives():
    for rounds, scores in BoostedRegressor(max_iter=12, bags=2).fit(X, Y).stages(X):
        assert scores == pytest.approx(BoostedRegressor(max_iter=rounds, bags=2).fit(X, Y).predict(X))
