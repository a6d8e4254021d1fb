"""Bands from errors whose true quantiles are known."""

import numpy as np
import pytest

from hitherto.kinds.forecast.intervals import BAND, Margins

NORMAL_90 = 1.2816


def margins_of(errors, error_features, distances, series=1000, points=100):
    return Margins.of(errors, error_features[:, None], distances, series, points, 8, BAND)


def test_margins_are_each_distances_own_quantiles_and_widen_beyond_the_last():
    distances = np.repeat([1, 2], 20_000)
    errors = np.random.default_rng(0).normal(size=40_000) * distances
    asked = np.array([1, 2, 8])
    upper = margins_of(errors, distances, distances).at(asked[:, None], asked)[:, 1]
    np.testing.assert_allclose(upper, NORMAL_90 * np.array([1, 2, 4]), rtol=0.03)


def test_calm_and_wild_series_each_get_their_own_width():
    random = np.random.default_rng(1)
    volatility = random.choice([1.0, 5.0], 40_000)
    margins = margins_of(random.normal(size=40_000) * volatility, volatility, np.ones(40_000, int))
    found = margins.at(np.array([[1.0], [5.0]]), np.array([1, 1]))
    np.testing.assert_allclose(found, NORMAL_90 * np.array([[-1, 1], [-5, 5]]), rtol=0.04)


def test_a_handful_of_errors_still_covers_about_80_percent_of_new_ones():
    random, ones, covered = np.random.default_rng(2), np.ones(12, int), []
    for _ in range(200):
        margins = margins_of(random.normal(size=12), ones, ones, series=1, points=12)
        (lower, upper), new = margins.at(ones[:1, None], ones[:1])[0], random.normal(size=200)
        covered.append(np.mean((lower <= new) & (new <= upper)))
    assert np.mean(covered) == pytest.approx(0.8, abs=0.05)


def test_forecasts_that_never_erred_get_a_band_of_no_width():
    zeros, ones = np.zeros(50), np.ones(50, int)
    assert margins_of(zeros, zeros, ones).at(zeros[:1, None], ones[:1]).tolist() == [[0, 0]]
