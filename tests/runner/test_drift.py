import numpy as np
import pandas as pd
import pytest

from hitherto.checks.drift import drift_verdict, metric_verdict, profile


def month_of_rows(month, count=300):
    random = np.random.default_rng(month)
    return pd.DataFrame(
        {
            "pay": random.lognormal(size=count),
            "absences": random.poisson(0.7, count).astype(float),
            "team": pd.Categorical(random.choice(list("abcd"), count)),
            "month": float(month % 12),
            "never_filled": np.nan,
        }
    )


@pytest.fixture(scope="module")
def profiles():
    as_of = pd.Series(pd.date_range("2023-01-01", periods=12, freq="MS", tz="UTC").repeat(300))
    return profile(pd.concat(map(month_of_rows, range(12)), ignore_index=True), as_of)


@pytest.mark.parametrize("count", [5, 40, 3000])
def test_ordinary_months_and_their_calendar_are_no_drift(profiles, count):
    assert all(drift_verdict("feature_drift", profiles, month_of_rows(month, count)).passed for month in range(12, 24))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("pay", lambda pay: pay * 100),
        ("pay", lambda pay: pay.where(pay.index % 2 == 0)),
        ("absences", lambda absences: absences * 0),
        ("team", lambda team: team.cat.rename_categories(str.upper)),
        ("never_filled", lambda values: values.fillna(1)),
    ],
)
def test_a_changed_source_is_a_warning_that_names_the_feature(profiles, name, change):
    rows = month_of_rows(13)
    verdict = drift_verdict("feature_drift", profiles, rows.assign(**{name: change(rows[name])}))
    assert (verdict.passed, verdict.blocking, list(verdict.evidence["psi"])) == (False, False, [name])


@pytest.mark.parametrize(
    ("latest", "higher_is_better", "passed"),
    [(0.79, True, True), (0.6, True, False), (0.95, True, True), (0.95, False, False), (0.6, False, True)],
)
def test_only_a_metric_on_the_bad_side_of_its_usual_range_is_a_warning(latest, higher_is_better, passed):
    values = pd.Series([0.8, 0.82, 0.79, 0.81, 0.78, 0.8, latest], index=[f"2024-0{n}-01" for n in range(1, 8)])
    assert metric_verdict("auc", values, higher_is_better).passed is passed


def test_clocks_and_running_totals_are_no_drift_until_their_feed_breaks():
    def rows(month):
        random = np.random.default_rng(month)
        age, total = 30 * month + random.uniform(0, 90, 500), random.poisson(2 * month + 1, 500)
        return pd.DataFrame({"age": age, "total": total, "filling": np.minimum(total, 12), "year": month / 12})

    for months in range(3, 15):
        as_of = pd.Series(pd.date_range("2023-01-01", periods=months, freq="MS", tz="UTC").repeat(500))
        past = profile(pd.concat(map(rows, range(months)), ignore_index=True), as_of)
        assert drift_verdict("feature_drift", past, rows(months)).passed
    broken = drift_verdict("feature_drift", past, rows(months).assign(total=np.nan))
    assert (broken.passed, list(broken.evidence["psi"])) == (False, ["total"])


def test_a_check_with_too_little_to_go_on_is_not_measured(profiles):
    assert drift_verdict("feature_drift", profiles, month_of_rows(13)).measured
    assert not drift_verdict("feature_drift", profiles, month_of_rows(13, 5)).measured
    assert not metric_verdict("auc", pd.Series([0.8, 0.5]), True).measured
