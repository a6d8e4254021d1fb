"""What every registered encoder promises."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from hitherto.catalog.encoders import ENCODERS
from toolbox_lines import encoder_line, why_unavailable

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

READ_LABELS = ["bin_count", "embedding", *(name for name in ENCODERS if name.startswith("select_"))]


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.fixture(params=ENCODERS)
def line(request):
    if reason := why_unavailable(request.param):
        pytest.skip(reason)
    return encoder_line(request.param)


@pytest.fixture(scope="module")
def y(rows):
    return (rows["age"] + 9 * (rows["team"] == "a") > 42).astype(float)


@pytest.fixture(scope="module")
def strange(rows):
    """Later rows, with values that no training row had."""
    return pd.DataFrame(
        {
            "pay": [np.nan, np.inf, -1e30, 0, 2],
            "age": [np.nan, 1e30, -np.inf, 0, 30],
            "team": pd.Categorical([None, "zebra", "", "d", "a"], ["zebra", "d", "", "a", "unused"]),
            "note": pd.array([None, "", "?!", "未知 novel 🙂", "LATE parcel"], dtype="str"),
            "as_of": rows["as_of"].max() + pd.Timedelta(days=9),
        },
        index=[7, 7, 3, 2, 1],
    )


@pytest.mark.parametrize("family", ["linear", "boosted"])
def test_an_encoder_keeps_the_contract(line, family, prepare, rows, y, strange):
    preprocessor = prepare(family, made=line)
    trained = dense(preprocessor.fit_transform(rows, y))
    saved = pickle.dumps(preprocessor)
    later = dense(preprocessor.transform(strange))

    names = list(preprocessor.get_feature_names_out())
    assert trained.shape[1] == later.shape[1] == len(set(names)) == len(preprocessor.sources_)
    assert preprocessor.selected_.get("made") or any(name.startswith("made") for name in names)
    assert all(re.search("made|pay|age|team|note", name) for name in names)
    assert all(sources and set(sources) <= {"pay", "age", "team", "note"} for sources in preprocessor.sources_)
    assert trained.dtype == later.dtype == np.float32
    assert not np.isinf(later).any()
    assert family == "boosted" or not (np.isnan(trained).any() or np.isnan(later).any())

    loaded = pickle.loads(saved)
    alone = [dense(loaded.transform(strange.iloc[[at]])) for at in range(len(strange))]
    np.testing.assert_array_equal(np.vstack(alone), later, "a row depends on its batch, or on being saved")
    np.testing.assert_array_equal(
        dense(preprocessor.transform(rows.drop(columns="label_known_at"))), trained, "it learned from later rows"
    )
    assert preprocessor.transform(strange.iloc[:0]).shape == (0, len(names))


def test_a_refit_repeats_exactly_whatever_the_lists_of_categories(line, prepare, rows, y):
    preprocessor = prepare(made=line)
    relisted = rows.assign(team=rows["team"].cat.set_categories(["future", "d", "c", "b", "a"]))
    np.testing.assert_array_equal(preprocessor.fit_transform(rows, y), clone(preprocessor).fit_transform(relisted, y))


def test_an_encoder_survives_empty_columns(line, prepare, rows, y, strange):
    empty = rows.assign(**{name: rows[name].mask(rows.index >= 0) for name in ("pay", "age", "team", "note")})
    preprocessor = prepare("linear", made=line).fit(empty, y)
    assert np.isfinite(dense(preprocessor.transform(strange))).all()


@pytest.mark.parametrize("line", READ_LABELS, indirect=True)
@pytest.mark.parametrize("labels", ["classes", "codes", "numbers, partly unknown"])
def test_an_encoder_learns_from_any_type_of_label(line, labels, prepare, rows):
    codes = np.where(rows["team"] == "a", 2, rows["age"] > 40)
    y = {
        "classes": pd.array(np.array(["x", "y", "z"])[codes], dtype="str"),
        "codes": codes,
        "numbers, partly unknown": np.where(rows.index < 200, codes * 1000.5, np.nan),
    }[labels]
    preprocessor = prepare("linear", made=line)
    assert np.isfinite(dense(preprocessor.fit_transform(rows, y))).all()
    assert {"age", "team"} & {source for sources in preprocessor.sources_ for source in sources}
