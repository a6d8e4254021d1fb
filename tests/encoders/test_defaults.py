import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

MODELS = {
    "linear": LogisticRegression(),
    "forest": RandomForestClassifier(10, min_samples_leaf=10, random_state=0),
    "boosted": HistGradientBoostingClassifier(max_iter=15),
}


@pytest.mark.parametrize("family", MODELS)
def test_dates_and_columns_that_never_vary_are_dropped(family, prepare, timed):
    X = timed(x=[1.0, 2, 3], same=5.0, empty=np.nan, endless=np.inf, one=pd.Categorical(["a"] * 3))
    assert list(prepare(family).fit(X.assign(due=X["as_of"])).get_feature_names_out()) == ["x"]
    assert prepare(family).fit_transform(X.drop(columns="x")).tolist() == [[0], [0], [0]]


def test_each_family_gets_missing_values_in_its_own_way(prepare, timed):
    X = timed(x=[1.0, 3, np.nan, np.inf], twin=[5.0, 5, np.nan, np.nan])
    np.testing.assert_array_equal(prepare("boosted").fit_transform(X)[:, 0], [1, 3, np.nan, np.nan])
    assert prepare("forest").fit_transform(X)[:, 0].tolist() == [1, 3, -1, -1]
    linear = prepare("linear")
    assert linear.fit_transform(X).tolist() == [[-0.5, 0], [0.5, 0], [0, 1], [0, 1]]
    assert list(linear.get_feature_names_out()) == ["x", "x is missing"]


def test_a_linear_model_gets_heavy_tails_tamed_and_light_ones_straight(prepare, timed):
    random = np.random.default_rng(0)
    X = timed(heavy=random.lognormal(0, 2, 2000), light=random.normal(1e9, 3, 2000), wild=random.normal(size=2000))
    X.loc[5, "wild"] = 1e300
    heavy, light, wild = prepare("linear").fit_transform(X).T
    assert stats.skew(heavy) < 2 < 10 < stats.skew(X["heavy"])
    assert np.corrcoef(light, X["light"])[0, 1] > 0.999999
    assert np.std(light) == pytest.approx(1, abs=0.01)
    assert wild[5] == 10
    assert np.std(np.delete(wild, 5)) == pytest.approx(1, abs=0.05)


@pytest.mark.filterwarnings("error")
@given(values=st.lists(st.floats(), min_size=1, max_size=40), later=st.floats())
@example(values=[0, 1e-300, 1e-200, 1e-100, 1e-90, 5], later=1e300)
def test_any_numbers_reach_a_linear_model_bounded_and_in_order(prepare, values, later):
    X = pd.DataFrame({"x": sorted(np.array([*values, later], dtype=float), key=np.nan_to_num)})
    preprocessor = prepare("linear").fit(pd.DataFrame({"x": values}))
    matrix = preprocessor.transform(X)
    assert (np.abs(matrix) <= 10).all()
    assert (np.diff(matrix[np.isfinite(X["x"]), 0]) >= 0).all()


def test_a_value_too_rare_for_the_sample_is_kept(prepare):
    X = pd.DataFrame({f"x{at}": (np.arange(100_000) == at).astype(float) for at in range(5)})
    assert prepare("linear").fit_transform(X).argmax(axis=0).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("family", MODELS)
@pytest.mark.parametrize("column", ["text", "category"])
def test_text_and_a_category_of_many_values_just_work(family, column, prepare, timed):
    random = np.random.default_rng(0)
    ids = random.integers(300, size=4000)
    y = (random.random(4000) < np.where(ids % 2, 0.9, 0.1)).astype(float)
    texts = pd.array([f"{'Angry' if id % 2 else 'calm'} caller w{id}" for id in ids], dtype="str")
    X = timed(x=texts if column == "text" else pd.Categorical(ids.astype(str)))
    model = make_pipeline(prepare(family), MODELS[family]).fit(X[:3000], y[:3000])
    assert roc_auc_score(y[3000:], model.predict_proba(X[3000:].drop(columns="label_known_at"))[:, 1]) > 0.85


def test_a_category_of_100_000_values_stays_narrow(prepare):
    ids = np.arange(200_000) // 2
    times = pd.to_datetime(np.arange(200_000), unit="s", utc=True)
    X = pd.DataFrame({"id": pd.Categorical(ids.astype(str)), "as_of": times, "label_known_at": times})
    assert list(prepare("linear").fit(X, ids % 2.0).get_feature_names_out()) == ["id share", "id past outcome"]


@pytest.mark.parametrize(
    ("family", "dense", "is_sparse"),
    [("linear", False, True), ("forest", False, True), ("boosted", False, False), ("linear", True, False)],
)
def test_sparse_stays_sparse_for_the_models_that_take_it(family, dense, is_sparse, prepare, rows):
    preprocessor = prepare(family, dense, hashed={"encode": "hashing", "of": "team"})
    matrix = preprocessor.fit_transform(rows)
    assert sparse.issparse(matrix) == is_sparse
    assert (matrix.shape[1] > 4096) == is_sparse
    assert preprocessor.sources_[-1] == ["team"]
