import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_validate

from hitherto import InputError, TemporalSplit
from hitherto.time.splits import inner_splits


def days(*numbers):
    return pd.DataFrame({"as_of": pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "D")})


def listed(splitter, rows):
    return [(train.tolist(), assess.tolist()) for train, assess in splitter.split(rows)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"lookback": 0}, [([0], [1]), ([1], [2]), ([2], [3]), ([3], [4])]),
        ({"lookback": 1, "step": 2}, [([0, 1], [2]), ([2, 3], [4])]),
        ({"lookback": 1, "skip": 1, "step": 2}, [([1, 2], [3])]),
        ({"lookback": 2, "assess_stop": 2}, [([0, 1, 2], [3, 4])]),
        ({"lookback": 1, "assess_start": 3, "complete": False}, [([0], [3]), ([0, 1], [4])]),
        ({"skip": 2}, [([0, 1, 2], [3]), ([0, 1, 2, 3], [4])]),
    ],
)
def test_a_window_counts_rows(options, expected):
    assert listed(TemporalSplit(slide="window", **options), days(0, 5, 6, 40, 41)) == expected


def test_an_index_counts_time_from_each_distinct_time():
    splitter = TemporalSplit(slide="index", lookback="2d", assess_stop="2d")
    assert listed(splitter, days(1, 3, 4, 4, 7, 8, 9, 13)) == [([0, 1], [2, 3]), ([4], [5, 6]), ([4, 5], [6])]


def test_periods_are_counted_on_the_calendar_even_where_one_is_empty():
    rows = pd.DataFrame({"as_of": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-04-15", "2024-05-01"])})
    assert listed(TemporalSplit(lookback=1), rows) == [([2], [3])]
    assert listed(TemporalSplit(period="3mo"), rows) == [([0, 1], [2, 3])]
    assert listed(TemporalSplit(period="3mo", origin="2024-02-01"), rows) == [([0], [1, 2]), ([0, 1, 2], [3])]
    assert listed(TemporalSplit(period="1w", origin="2024-01-01"), days(0, 6, 7)) == [([0, 1], [2])]


def test_periods_follow_the_zone_of_the_times():
    times = pd.to_datetime(["2024-01-10 12:00", "2024-01-31 22:00", "2024-02-01 01:00"]).tz_localize("America/Chicago")
    assert listed(TemporalSplit(times), None) == [([0, 1], [2])]


def test_with_a_three_month_horizon_june_learns_from_march_and_before():
    rows = pd.DataFrame({"as_of": pd.date_range("2024-01-01", "2024-06-01", freq="MS")})
    assert listed(TemporalSplit(horizon="3mo"), rows)[-1] == ([0, 1, 2], [5])


@pytest.mark.parametrize("options", [{"period": "1w"}, {"slide": "index", "assess_stop": "9d"}, {"slide": "window"}])
@given(seed=st.integers(0, 1000))
def test_no_training_label_closes_after_its_assessment_starts(options, seed):
    random = np.random.default_rng(seed)
    rows = days(*random.integers(0, 60, 40))
    rows["label_known_at"] = (rows["as_of"] + pd.to_timedelta(random.integers(0, 15, 40), "D")).mask(rows.index < 3)
    for train, assess in TemporalSplit(**options).split(rows):
        start = rows["as_of"][assess].min()
        assert (rows["label_known_at"][train] <= start).all() and (rows["as_of"][train] < start).all()


@given(seed=st.integers(0, 1000), folds=st.integers(1, 3))
def test_inner_splits_assess_the_newest_rows_once_with_labels_closed_before(seed, folds):
    random = np.random.default_rng(seed)
    as_of = random.integers(0, 30, 80)
    known_at = as_of + random.integers(0, 8, 80)
    splits = inner_splits(as_of, known_at, folds)
    assessed = np.concatenate([assess for _, assess in splits])
    assert sorted(assessed) == np.flatnonzero(as_of >= as_of[assessed].min()).tolist()
    assert all(max(known_at[train].max(), as_of[train].max() + 1) <= as_of[assess].min() for train, assess in splits)


def test_there_is_no_inner_split_where_every_label_window_overlaps():
    assert inner_splits(np.array([0, 1, 2]), np.array([3, 4, 5])) == []


def test_scikit_learn_validates_and_tunes_with_it():
    times, X = days(*range(0, 180, 3))["as_of"], np.arange(60.0)[:, None]
    splitter = TemporalSplit(times, horizon="2w")
    assert len(cross_validate(Ridge(), X, X[:, 0], cv=splitter)["test_score"]) == 5
    assert GridSearchCV(Ridge(), {"alpha": [1000, 0.001]}, cv=splitter).fit(X, X[:, 0]).best_params_["alpha"] == 0.001


def test_the_holdout_and_labels_that_reach_into_it_are_in_no_split_but_the_last():
    rows = pd.DataFrame({"as_of": pd.date_range("2024-01-01", "2024-08-01", freq="MS")})
    splitter = TemporalSplit(horizon="2mo", holdout="2024-07")
    assert listed(splitter, rows)[-1] == ([0, 1, 2], [4])
    assert [part.tolist() for part in splitter.final_split(rows)] == [[0, 1, 2, 3, 4], [6, 7]]
    dates = splitter.dates(rows)
    assert dates["split"].tolist() == ["1", "2", "3", "holdout"]
    assert dates["labels_closed"].equals(dates["assess_start"])
    assert list(splitter.plot(rows).data[-1].x[-3:-1]) == dates.iloc[-1][["assess_start", "assess_end"]].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slide": "periods"}, 'Did you mean "period"'),
        ({"lookback": "3mo"}, 'need slide="index"'),
        ({"step": 0}, "step is 0"),
        ({"assess_start": 3, "assess_stop": 2}, "before assess_start"),
        ({"horizon": "3m"}, "ambiguous"),
        ({"time": "when"}, 'no column "when"'),
        ({"time": [1, 2, 3]}, "holds numbers"),
        ({"time": ["2024-01-01"]}, "1 values and X has 3 rows"),
        ({"lookback": 12}, "no split fits these 3 rows"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_with_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        listed(TemporalSplit(**options), days(0, 40, 80))
