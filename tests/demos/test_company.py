"""The demo company has known effects planted, so the method can be held against the truth."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import hitherto
from hitherto.demos import SEED, retention, write_demo
from hitherto.frames import stack

SIMPLE = ["department", "salary", "rating", "was_acquired"]


@pytest.fixture(scope="module")
def kind(tmp_path_factory):
    return hitherto.load(write_demo("retention", tmp_path_factory.mktemp("company"))).kind


@pytest.fixture(scope="module")
def snapshots(kind):
    """Every third cutoff, so that no quit is in two labels."""
    rows = stack([kind.rows(cutoff) for cutoff in kind.cutoffs[:-1:3]])
    return kind.with_features(rows), kind.labels(rows)["label"]


def log_odds(snapshots, columns):
    features, labels = snapshots
    model = LogisticRegression(C=100).fit(features[columns].fillna(features[columns].median()), labels)
    return dict(zip(columns, model.coef_[0], strict=True))


def test_the_company_has_rehires_dismissals_and_backdated_entries():
    tables = retention.tables(np.random.default_rng(SEED), 1.0)
    workers = tables["workers"]
    assert workers["worker_id"].nunique() == 5000 < len(workers)
    assert set(workers["reason"].dropna()) == {"quit", "dismissed"}
    assert (workers["hired"] > workers.groupby("worker_id")["left"].shift().fillna(pd.Timestamp("1900"))).all()
    assert 0.1 < (tables["pay"]["entered"] > tables["pay"]["effective"]).mean() < 0.15


def test_time_dependent_features_lift_auc_clearly_over_simple_ones(kind, snapshots):
    features, labels = snapshots
    cutoff = kind.calendar.cutoff("2024-01")
    past = features["as_of"] < cutoff

    def auc(columns):
        predictions = kind.fit(features.loc[past, columns], cutoff).predict(kind, features.loc[~past, columns])
        return kind.metrics(predictions.query("model == 'best'").assign(label=labels[~past].to_numpy()))["auc"]

    simple, full = auc([*kind.id_columns, *SIMPLE]), auc(list(features))
    assert full > simple + 0.12


def test_ranges_find_the_vesting_dates_that_a_plain_flag_hides(snapshots):
    ranges = ["acquired_0mo_to_12mo", "acquired_12mo_to_15mo", "acquired_15mo_to_24mo", "acquired_24mo_to_27mo"]
    waiting, vested, waiting_again, vested_again = log_odds(
        (snapshots[0].fillna(dict.fromkeys(ranges, 0)), snapshots[1]), ranges
    ).values()
    assert max(waiting, waiting_again) < -0.2
    assert min(vested, vested_again) > 0.5
    assert abs(log_odds(snapshots, ["was_acquired"])["was_acquired"]) < 0.2


def test_each_other_planted_effect_shows_with_its_sign(snapshots):
    signs = {"manager_rating": -1, "single_days_off": 1, "pay_to_median": -1, "team_quits_3mo": 1, "anniversary": 1}
    found = log_odds(snapshots, list(signs))
    # In log-odds for one standard deviation of the feature.
    assert all(found[name] * sign * snapshots[0][name].std() > 0.04 for name, sign in signs.items()), found
