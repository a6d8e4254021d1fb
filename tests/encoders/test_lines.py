"""How `encode` lines fit together, and how wrong ones are refused."""

import subprocess
import sys

import numpy as np
import pytest

import hitherto
from hitherto.errors import InputError


def names(preprocessor, X):
    return list(preprocessor.fit(X).get_feature_names_out())


def test_an_encoder_replaces_its_inputs_unless_it_keeps_them(prepare, rows):
    X = rows[["pay", "age"]]
    assert names(prepare(logged={"encode": "log", "of": "pay"}), X) == ["age", "logged"]
    assert names(prepare(logged={"encode": "log", "of": "pay", "keep": True}), X) == ["pay", "age", "logged"]


def test_a_name_reaches_a_replaced_feature_and_a_pattern_does_not(prepare, rows):
    lines = {"a": {"encode": "log", "of": "pay"}, "b": {"encode": "rounded", "of": "pay"}, "c": {"encode": "min_max"}}
    assert names(prepare(**lines), rows[["pay", "age"]]) == ["c: age", "c: a", "c: b"]


def test_outputs_are_traced_through_a_chain_to_the_stored_features(prepare, rows):
    preprocessor = prepare(
        both={"encode": "interactions", "of": ["pay", "age"], "keep": False},
        band={"encode": "quantile_bins", "of": "both", "bins": 2},
        flags={"encode": "one_hot", "of": "band"},
    ).fit(rows[["pay", "age"]])
    assert preprocessor.sources_ == [["pay", "age"]] * 3


def test_a_scale_that_the_user_chose_reaches_a_linear_model(prepare, rows):
    scaled = prepare("linear", scaled={"encode": "min_max"}).fit_transform(rows[["age"]])
    assert (scaled.min(), scaled.max()) == (0, 1)


def test_a_column_of_the_wrong_type_is_refused_by_name(prepare, rows):
    with pytest.raises(InputError, match=r'features\.x: "team" is a category, and log takes a number'):
        prepare(x={"encode": "log", "of": "team"}).fit(rows)


def test_any_transformer_works_by_import_path(prepare, rows):
    preprocessor = prepare(
        words={"encode": "sklearn.feature_extraction.text.CountVectorizer", "of": "note"},
        axes={"encode": "sklearn.decomposition.TruncatedSVD", "of": "words", "n_components": 1},
    )
    assert names(preprocessor, rows[["note"]]) == ["axes: truncatedsvd0"]
    assert preprocessor.sources_ == [["note"]]


def test_a_transformer_beside_the_spec_is_found_and_seeded(prepare, rows, folder):
    (folder / "own_steps.py").write_text(
        "import numpy as np\n"
        "from sklearn.base import BaseEstimator, TransformerMixin\n"
        "class Jitter(TransformerMixin, BaseEstimator):\n"
        "    def __init__(self, random_state=None): self.random_state = random_state\n"
        "    def fit(self, X, y=None): return self\n"
        "    def transform(self, X): return X.to_numpy() + np.random.default_rng(self.random_state).random()\n"
    )
    first, second = (prepare(x={"encode": "own_steps.Jitter"}).fit_transform(rows[["age"]]) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"encode": "sklearn.decomposition.PCA", "of": "pay"}, "PCA failed: Input X contains NaN"),
        ({"encode": "sklearn.decomposition.PCA", "size": 2}, "unexpected keyword argument 'size'"),
        ({"encode": "sklearn.linear_model.Ridge"}, "is not a transformer"),
        ({"encode": "nowhere.Step"}, 'cannot import "nowhere.Step"'),
    ],
)
def test_a_transformer_that_cannot_work_is_explained(line, message, prepare, rows):
    with pytest.raises(InputError, match=message):
        prepare(x=line).fit(rows)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"encode": "quantile_bin"}, 'Did you mean "quantile_bins"'),
        ({"encode": "weekday"}, "Write derive: weekday"),
        ({"encode": "quantile_bins", "bin": 3}, r'features\.x\.bin: .*Did you mean "bins"'),
        ({"encode": "quantile_bins", "bins": 1}, "greater than or equal to 2"),
        ({"encode": "tfidf", "stopwords": "english"}, 'Did you mean "stop_words"'),
        ({"encode": "fixed_bins"}, 'needs the option "edges"'),
        ({"encode": "log", "keep": "maybe"}, "Write true or false"),
        ({"encode": "log", "of": "spent"}, 'Did you mean "spend"'),
        ({"encode": "log", "of": "cost_*"}, "matches no feature"),
        ({"encode": "log", "of": "last"}, "write it above"),
        ({"encode": "interactions", "of": "spend", "times": "spent"}, r'features\.x\.times: .*Did you mean "spend"'),
        ({"encode": "word_vectors", "path": "absent.txt"}, 'no file "absent.txt"'),
    ],
)
def test_a_wrong_line_is_refused_before_any_data_is_read(line, message):
    spec = {
        "name": "shop",
        "entity": "id",
        "tables": {
            "sales": {"source": "absent.csv", "time": "day", "columns": {"id": "id", "day": "date", "sum": "number"}}
        },
        "predict": {"kind": "window", "of": "sales", "horizon": "1mo"},
        "features": {"spend": {"of": "sales.sum", "agg": "sum"}, "x": line, "last": {"encode": "log", "of": "spend"}},
    }
    with pytest.raises(InputError, match=message):
        hitherto.load(spec)


def test_the_registries_load_without_heavy_libraries():
    code = (
        "import sys, hitherto.validate.encoders, hitherto.validate.derivations;"
        "print(sorted({'numpy', 'pandas', 'sklearn', 'holidays'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
