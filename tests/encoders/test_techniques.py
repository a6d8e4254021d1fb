"""Each encoder's values, against figures worked out by hand or by scikit-learn."""

import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import PolynomialFeatures

from hitherto.errors import InputError

NAN = np.nan


@pytest.fixture
def encode(prepare):
    def run(X, y=None, later=None, **line):
        preprocessor = prepare(e=line).fit(X, y)
        matrix = preprocessor.transform(X if later is None else later)
        return pd.DataFrame(matrix, columns=preprocessor.get_feature_names_out())

    return run


def text(*values):
    return pd.DataFrame({"t": pd.array(values, dtype="str")})


def category(values):
    return pd.Categorical(list(values))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ({"encode": "impute", "by": "mean"}, [-3, 0, 0, 2, 11, 2]),
        ({"encode": "impute", "by": "median"}, [-3, 0, 0, 2, 11, 0]),
        ({"encode": "impute", "by": "mode"}, [-3, 0, 0, 2, 11, 0]),
        ({"encode": "rounded", "step": 5}, [-5, 0, 0, 0, 10, NAN]),
        ({"encode": "binarize"}, [0, 0, 0, 1, 1, NAN]),
        ({"encode": "log"}, [-np.log(4), 0, 0, np.log(3), np.log(12), NAN]),
        ({"encode": "min_max"}, np.array([0, 3, 3, 5, 14, NAN]) / 14),
        ({"encode": "standardize"}, np.array([-5, -2, -2, 0, 9, NAN]) / np.sqrt(114 / 5)),
    ],
)
def test_numbers_are_transformed_as_documented(line, expected, encode):
    made = encode(pd.DataFrame({"x": [-3, 0, 0, 2, 11, NAN]}), **line)
    np.testing.assert_allclose(made.iloc[:, 0], expected, rtol=1e-6)


def test_a_model_imputes_from_the_other_inputs(encode):
    X = pd.DataFrame({"a": np.arange(50.0), "b": [*np.arange(49.0) * 2, NAN]})
    assert encode(X, encode="impute", by="model").iloc[-1].to_dict() == pytest.approx(
        {"e: a": 49, "e: b": 98, "e: b is missing": 1}, abs=0.01
    )


@pytest.mark.parametrize(
    ("values", "line", "expected"),
    [
        ([1, 2, 5, 9], {"encode": "fixed_bins", "edges": [5, 2]}, ["under 2", "2 to 5", "5 and over", "5 and over"]),
        ([1, 2, 3, 4], {"encode": "quantile_bins", "bins": 3}, ["under 2", "2 to 3", "3 and over", "3 and over"]),
        ([0, 0, 0, 0, 7, NAN], {"encode": "quantile_bins", "bins": 2}, [*["under 7"] * 4, "7 and over", "(missing)"]),
    ],
)
def test_a_bin_includes_its_lower_edge(values, line, expected, encode):
    assert encode(pd.DataFrame({"x": values}), **line).idxmax(axis=1).str.removeprefix("e=").tolist() == expected


def test_normalised_rows_are_shares(encode):
    X = pd.DataFrame({"a": [1, 0, NAN], "b": [3, 0, 2]})
    assert encode(X, encode="normalize_rows", norm="l1").to_numpy().tolist() == [[0.25, 0.75], [0, 0], [0, 1]]


def test_a_polynomial_equals_scikit_learns(encode):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=list("abc"))
    made = encode(X, encode="polynomial", degree=3)
    np.testing.assert_allclose(made, PolynomialFeatures(3, include_bias=False).fit_transform(X), rtol=1e-6)
    assert "e: a^2 * b" in made


def test_interactions_pair_one_group_with_another(encode):
    X = pd.DataFrame({"a1": [1.0, 2], "a2": [3.0, 4], "b": [5.0, 7], "c": category("xy")})
    assert encode(X, encode="interactions", of="a*", times=["b", "c"], keep=False).iloc[1].to_dict() == {
        "e: a1 * b": 14,
        "e: a1 where c=x": 0,
        "e: a1 where c=y": 2,
        "e: a2 * b": 28,
        "e: a2 where c=x": 0,
        "e: a2 where c=y": 4,
    }
    crossed = encode(pd.DataFrame({"c": category("xxy"), "d": category("pqp")}), encode="interactions", of=["c", "d"])
    assert crossed["e: c * d=x & q"].tolist() == [0, 1, 0]


def test_too_many_products_are_refused(encode):
    with pytest.raises(InputError, match=r"features\.e: this makes more than 1,000 products"):
        encode(pd.DataFrame(np.eye(200)).add_prefix("x"), encode="polynomial", degree=5)


def test_rare_and_unseen_values_are_pooled_ranked_last_and_unflagged(encode):
    X, later = pd.DataFrame({"c": category("aaaabbbcd")}), pd.DataFrame({"c": category("abcz")})
    assert encode(X, later=later, encode="pool_rare", min_rows=2)["e=(other)"].tolist() == [0, 0, 1, 1]
    assert encode(X, later=later, encode="count_rank")["e"].tolist() == [1, 2, 3, 5]
    flags = encode(X, later=later, encode="one_hot", min_rows=2, drop_first=True)
    assert flags.to_dict("list") == {"e: c=b": [0, 1, 0, 0]}


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 6), st.integers(0, 3), st.integers(-5, 5)), min_size=1)
)
def test_counts_and_bin_counts_equal_a_loop_over_earlier_rows(events):
    from hitherto.catalog.encoders import ENCODERS

    levels, days, waits, y = map(np.array, zip(*events, strict=True))
    as_of, closed = (pd.to_datetime(times, unit="D", utc=True) for times in (days, days + waits))
    X = pd.DataFrame({"c": category(levels), "as_of": as_of, "label_known_at": closed})
    counts = ENCODERS["counts"].build().fit_transform(X)[:, 0]
    rates = ENCODERS["bin_count"].build(smoothing=2).fit_transform(X, y.astype(float))[:, 0]
    for level, day, count, rate in zip(levels, days, counts, rates, strict=True):
        known = (days < day) & (days + waits <= day)
        own = y[known & (levels == level)]
        assert count == np.sum((days < day) & (levels == level))
        expected = (own.sum() + 2 * y[known].mean()) / (len(own) + 2) if known.any() else NAN
        assert rate == pytest.approx(expected, nan_ok=True)


def test_bin_counting_random_ids_gives_an_auc_of_a_half(encode):
    random = np.random.default_rng(0)
    as_of = pd.to_datetime(random.integers(100, size=30_000), unit="D", utc=True)
    X = pd.DataFrame({"id": category(random.integers(6000, size=30_000).astype(str)), "as_of": as_of})
    y = pd.Series(random.random(30_000) < 0.3, dtype=float)
    rates = encode(X.assign(label_known_at=as_of), y, encode="bin_count").iloc[:, 0].fillna(0.3)
    assert roc_auc_score(y, rates) == pytest.approx(0.5, abs=0.01)
    assert roc_auc_score(y, y.groupby(X["id"]).transform("mean")) > 0.75, "the plain mean would have leaked"


def test_a_learned_embedding_puts_values_that_behave_alike_together(encode):
    pytest.importorskip("jax")
    X = pd.DataFrame({"c": category("abcd" * 50)})
    a, b, c, d = encode(X, X["c"].isin(["a", "b"]).astype(float), encode="embedding", steps=40).to_numpy()[:4]
    assert max(np.linalg.norm(a - b), np.linalg.norm(c - d)) < np.linalg.norm(a - c) / 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"the", "mice", "werent", "running", "cafe"}),
        ({"stop_words": "english"}, {"mice", "werent", "running", "cafe"}),
        ({"stop_words": ["The", "weren't", "Café"], "ngrams": 2}, {"mice", "running", "mice running"}),
        ({"stop_words": ["the", "werent"], "skip": 1}, {"mice", "running", "cafe", "mice _ cafe"}),
        ({"stop_words": ["the", "werent", "cafe"], "stem": "english"}, {"mice", "run"}),
        ({"stop_words": ["the", "werent", "cafe", "running"], "lemmas": "en"}, {"mouse"}),
        (
            {"stop_words": ["the", "werent", "cafe", "running"], "unit": "character", "ngrams": 2},
            {" m", "mi", "ic", "ce", "e "},
        ),
    ],
)
def test_text_is_cut_into_terms_as_asked(options, expected, encode):
    if {"stem", "lemmas"} & set(options):
        pytest.importorskip("simplemma")
    made = encode(text("The <b>mice</b> weren't running, CAFÉ!"), encode="bag_of_words", min_rows=1, **options)
    assert {name.split('"')[1] for name in made} == expected


def test_rare_and_common_words_are_counted_in_rows(encode):
    made = encode(text("all twice", "all twice", "all once"), encode="bag_of_words", max_share=0.9)
    assert made.to_dict("list") == {'e: t has "twice"': [1, 1, 0]}


def test_tfidf_equals_scikit_learns(encode, rows):
    made = encode(rows[["note"]], encode="tfidf").sort_index(axis=1)
    expected = TfidfVectorizer(sublinear_tf=True).fit_transform(rows["note"].fillna(""))
    np.testing.assert_allclose(made, expected.toarray(), rtol=1e-5)


@pytest.mark.parametrize("method", ["lsa", "nmf", "lda"])
def test_topics_tell_two_subjects_apart(method, encode):
    random = np.random.default_rng(0)
    subjects = [["goal", "match", "team", "coach"], ["soup", "salt", "oven", "bread"]]
    X = text(*(" ".join(random.choice(subjects[at % 2], 4)) for at in range(60)))
    found = encode(X, encode=method, size=2).abs().idxmax(axis=1)
    assert found[::2].nunique() == found[1::2].nunique() == 1
    assert sum(word in found[0] for word in subjects[0]) == 3 == sum(word in found[1] for word in subjects[1])


def test_word_vectors_are_averaged_also_for_words_new_since_training(encode):
    later = text("Late, late parcel", "novel", "null", "unknown", None)
    made = encode(text("late", "parcel"), later=later, encode="word_vectors", path="vectors.txt")
    np.testing.assert_allclose(made, [[2 / 3, 1 / 3], [5, 7], [4, 4], [NAN, NAN], [NAN, NAN]], rtol=1e-6)


def test_a_broken_file_of_vectors_is_named(encode, folder):
    (folder / "broken.txt").write_text("late one two\n")
    with pytest.raises(InputError, match=r"cannot read word vectors from .*broken\.txt"):
        encode(text("late"), encode="word_vectors", path="broken.txt")


@pytest.mark.skipif("HITHERTO_SENTENCE_MODEL" not in os.environ, reason="set HITHERTO_SENTENCE_MODEL to a model")
def test_a_sentence_model_knows_what_words_mean(encode):
    X = text("The parcel came late", "Delivery was delayed", "I love this song")
    late, delayed, song = encode(X, encode="sentence_model", model=os.environ["HITHERTO_SENTENCE_MODEL"]).to_numpy()
    assert late @ delayed > late @ song + 0.3
