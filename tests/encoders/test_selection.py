import numpy as np
import pandas as pd
import pytest

BY_LABEL = ["select_correlation", "select_mutual_information", "select_stepwise", "select_l1", "select_trees"]


@pytest.fixture(scope="module")
def X(timed):
    random = np.random.default_rng(0)
    noise = {f"noise{number}": random.normal(size=1500) for number in range(6)}
    teams = {name: pd.Categorical(random.choice(list("abc"), 1500)) for name in ("team", "room")}
    return timed(**noise, signal=random.normal(size=1500), **teams)


def selected(prepare, X, y=None, **line):
    return prepare(kept=line).fit(X, y).selected_["kept"]


@pytest.mark.parametrize("method", BY_LABEL)
@pytest.mark.parametrize("target", ["number", "binary", "classes"])
def test_selection_finds_the_number_and_the_category_that_matter(method, target, prepare, X):
    score = X["signal"] + 2 * (X["team"] == "b")
    y = {"number": score, "binary": (score > 1).astype(float), "classes": pd.cut(score, 3, labels=False)}[target]
    preprocessor = prepare(kept={"encode": method, "most": 2}).fit(X, y)
    assert preprocessor.selected_ == {"kept": ["signal", "team"]}
    assert {source for sources in preprocessor.sources_ for source in sources} == {"signal", "team"}


def test_mutual_information_sees_a_link_that_correlation_cannot(prepare, X):
    assert selected(prepare, X, X["signal"].abs(), encode="select_mutual_information", most=1) == ["signal"]


def test_stepwise_leaves_out_what_stopped_working(prepare, X):
    y = X["signal"] + np.where(X.index < 900, 3, -1) * X["noise0"]
    assert selected(prepare, X, y, encode="select_correlation", most=1) == ["noise0"]
    assert selected(prepare, X, y, encode="select_stepwise", most=1) == ["signal"]


@pytest.mark.parametrize("method", BY_LABEL)
def test_selection_picks_among_sparse_words(method, prepare, timed):
    words = np.random.default_rng(0).integers(150, size=(800, 10))
    X = timed(note=pd.array([" ".join(f"w{word}" for word in row) for row in words], dtype="str"))
    lines = {"words": {"encode": "bag_of_words"}, "kept": {"encode": method, "of": "words", "most": 1}}
    preprocessor = prepare("linear", **lines).fit(X, (words == 7).any(axis=1).astype(float))
    assert list(preprocessor.get_feature_names_out()) == ['words: note has "w7"']


def test_filters_drop_what_is_constant_small_or_a_copy(prepare, X):
    frame = X[["signal", "noise0"]].assign(
        same=0.1, small=X["noise1"] / 100, copy=-3 * X["signal"].mask(X.index % 2 == 0), rare=(X.index == 0) * 1.0
    )
    assert selected(prepare, frame, encode="drop_constant") == ["signal", "noise0", "small", "copy", "rare"]
    assert selected(prepare, frame, encode="drop_constant", max_share=0.99) == ["signal", "noise0", "small", "copy"]
    assert selected(prepare, frame, encode="select_variance") == ["signal", "noise0", "small", "copy", "rare"]
    assert selected(prepare, frame, encode="select_variance", above=0.01) == ["signal", "noise0", "copy"]
    assert selected(prepare, frame, encode="drop_correlated") == ["signal", "noise0", "same", "small", "rare"]
