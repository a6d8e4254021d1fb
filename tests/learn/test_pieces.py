import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge

from hitherto.features.wording import Wording
from hitherto.learn.attributions import attribute, by_substitution
from hitherto.learn.blend import greedy_weights, mix
from hitherto.learn.boosting import BoostedClassifier, BoostedRegressor
from hitherto.learn.calibration import Calibration
from hitherto.learn.linear import LinearClassifier, LinearRegressor
from hitherto.learn.reasons import reasons_in_words, typical_values

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 8))
Y = 2 * X[:, 5] + np.abs(X[:, 2]) + RANDOM.normal(0, 0.3, 600)


def test_a_blend_mixes_models_whose_errors_cancel_and_leaves_out_the_useless():
    held_out = {"high": Y + 1, "low": Y - 3, "noise": X[:, 0] * 50}

    def loss(weights):
        return np.abs(mix(held_out, weights) - Y).mean()

    assert greedy_weights(list(held_out), loss) == {"high": 0.75, "low": 0.25}


def test_calibration_undoes_overconfidence_and_a_shifted_level():
    random = np.random.default_rng(1)
    truth = random.normal(-1, 1.5, 20_000)
    happened = np.eye(2)[(random.random(20_000) < expit(truth)).astype(int)]
    scores = np.column_stack([np.zeros(20_000), 3 * truth + 2])
    calibrated = Calibration.fit(scores, happened, np.ones(20_000)).probabilities(scores)
    assert np.abs(calibrated[:, 1] - expit(truth)).max() < 0.02


@pytest.mark.parametrize(
    ("estimator", "labels", "raw"),
    [
        (Ridge(), Y, lambda model, rows: model.predict(rows)),
        (LinearClassifier(), Y > 1, lambda model, rows: model.decision_function(rows)),
        (BoostedRegressor(max_iter=10, max_columns=3, bags=2, median=True), Y, lambda model, rows: model.predict(rows)),
        (
            BoostedClassifier(max_iter=10),
            np.digitize(Y, [0, 2]),
            lambda model, rows: model.decision_function(rows)[:, -1],
        ),
        (RandomForestRegressor(5, random_state=0), Y, lambda model, rows: model.predict(rows)),
        (RandomForestClassifier(5, random_state=0), Y > 1, lambda model, rows: model.predict_proba(rows)[:, 1]),
    ],
)
def test_attributions_add_up_to_the_output_and_find_the_cause(estimator, labels, raw):
    rows = X.astype(np.float32).astype(float)
    if estimator.__sklearn_tags__().input_tags.allow_nan:
        rows[::7, 5] = np.nan
    shares = attribute(estimator.fit(rows, labels), rows)
    assert np.ptp(raw(estimator, rows) - shares.sum(axis=1)) < 1e-9
    assert np.abs(shares).mean(axis=0).argmax() == 5


def test_substitution_measures_each_feature_against_its_typical_value():
    rows = pd.DataFrame({"x": [1.0, 4.0], "kind": pd.Categorical(["b", "b"])})
    moves = by_substitution(lambda frame: frame["x"] * 2 + (frame["kind"] == "b") * 5, rows, {"x": 1.0, "kind": "a"})
    assert moves.to_dict("list") == {"x": [0, 6], "kind": [5, 5]}


def test_reasons_name_what_moved_each_row_the_way_it_went():
    rows = pd.DataFrame({"off": [3.0, 0, 0], "pay": [41250.4, np.nan, 1], "team": pd.Categorical(["ops", "hr", "hr"])})
    effects = pd.DataFrame({"off": [2, 0.5, 0], "pay": [1, -2, 0], "team": [-0.5, -1, 0]})
    words = {"off": Wording("number of single days off"), "pay": Wording("latest salary")}
    assert reasons_in_words(effects, rows, typical_values(rows) | {"pay": 52000.0}, words, "chance").tolist() == [
        "3 single days off; typical is 0 (raises the chance) | "
        "latest salary is 41,250; typical is 52,000 (raises the chance)",
        'latest salary is not known (lowers the chance) | team is "hr" (lowers the chance)',
        "nothing stands out",
    ]


def test_a_feature_under_two_names_is_one_reason():
    rows, effects = pd.DataFrame({"a": [3.0], "b": 3.0, "c": 1.0}), pd.DataFrame({"a": [1.0], "b": 1.0, "c": 1.5})
    words = dict.fromkeys("ab", Wording("number of orders", is_generated=True))
    reasons = reasons_in_words(effects, rows, {}, words, "forecast", with_sizes=True)
    assert reasons[0] == "3 orders (raises the forecast by 2) | c is 1 (raises the forecast by 1.5)"


def test_a_bar_or_a_line_break_in_a_users_text_does_not_split_a_reason():
    rows, effects = pd.DataFrame({"team": ["R | D\nEast"]}), pd.DataFrame({"team": [1.0], "a | b": [0.5]})
    assert reasons_in_words(effects, rows, {"team": "x|y"}, {}, "chance")[0].split("|") == [
        'team is "R ¦ D East"; typical is "x¦y" (raises the chance) ',
        " a ¦ b (raises the chance)",
    ]


def test_a_linear_fit_does_not_depend_on_the_unit_of_the_label():
    small, large = (LinearRegressor(l1_ratio=0.5).fit(X, Y * unit).predict(X) for unit in (1, 1e6))
    assert large == pytest.approx(small * 1e6)


def test_the_online_model_learns_from_a_wide_sparse_matrix():
    random = np.random.default_rng(2)
    buckets = random.choice(2**18, 50, replace=False)
    ids = random.integers(0, 50, 4000)
    hashed = sparse.csr_matrix((np.ones(4000), (np.arange(4000), buckets[ids])), shape=(4000, 2**18))
    model = LinearClassifier(0.001, passes=10).fit(hashed[:3000], ids[:3000] % 2)
    assert (model.predict_proba(hashed[3000:]).argmax(axis=1) == ids[3000:] % 2).all()
    assert sparse.issparse(attribute(model, hashed))
