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
    assert all(drift_verdict("drift", profiles, month_of_rows(month, count)).passed for month in range(12, 24))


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
    verdict = drift_verdict("drift", profiles, rows.assign(**{name: change(rows[name])}))
    assert (verdict.passed, verdict.blocking, list(verdict.evidence["psi"])) == (False, False, [name])


@pytest.mark.parametrize(
    ("latest", "higher_is_better", "passed"),
    [(0.79, True, True), (0.6, True, False), (0.95, True, True), (0.95, False, False), (0.6, False, True)],
)
def test_only_a_metric_on_the_bad_side_of_its_usual_range_is_a_warning(latest, higher_is_better, passed):
    values = pd.Series([0.8, 0.82, 0.79, 0.81, 0.78, 0.8, latest], index=[f"2024-0{n}-01" for n in range(1, 8)])
    assert metric_verdict("auc", values, higher_is_better).passed is passed
