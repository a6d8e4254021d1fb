import numpy as np
import pytest
from scipy.stats import CensoredData, weibull_min

from hitherto.kinds.time_to_event import likelihood
from hitherto.kinds.time_to_event.curves import SurvivalCurves, knots_for
from hitherto.kinds.time_to_event.durations import Durations
from hitherto.kinds.time_to_event.estimators import Inputs, Sample, WeibullRegression
from hitherto.spec.models import WeibullParams

FORMS = pytest.mark.parametrize("resolution", [0.0, 1.0, 7.0], ids=["continuous", "days", "weeks"])


def cases(resolution, size=500):
    random = np.random.default_rng(0)
    alpha, beta = random.uniform(5, 200, size), random.uniform(0.3, 6, size)
    days = alpha * random.weibull(beta)
    days = days // resolution * resolution if resolution else np.maximum(days, 0.001)
    durations = Durations(days, random.random(size) < 0.5, resolution)
    usual = ((days + resolution) / alpha) ** beta < 30
    return durations.take(usual), alpha[usual], beta[usual]


def by_scipy(durations, alpha, beta):
    curve, days = weibull_min(beta, scale=alpha), durations.days
    event = np.log(curve.cdf(days + durations.resolution) - curve.cdf(days)) if durations.resolution else None
    return np.where(durations.observed, curve.logpdf(days) if event is None else event, curve.logsf(days))


def ours(durations, log_alpha, log_beta):
    return likelihood.log_likelihood(durations.days, durations.observed, log_alpha, log_beta, durations.resolution)


@FORMS
def test_the_likelihood_agrees_with_scipy(resolution):
    durations, alpha, beta = cases(resolution)
    expected = by_scipy(durations, alpha, beta)
    np.testing.assert_allclose(ours(durations, np.log(alpha), np.log(beta)), expected, rtol=1e-8, atol=1e-10)
    stored = SurvivalCurves.weibull(knots_for(60, resolution), alpha, beta)
    np.testing.assert_allclose(stored.log_likelihood(durations), expected, rtol=1e-8, atol=1e-10)


@FORMS
def test_the_networks_likelihood_agrees_with_scipy(resolution):
    jnp = pytest.importorskip("jax.numpy")
    durations, alpha, beta = cases(resolution)
    arrays = map(jnp.asarray, (durations.days, durations.observed, np.log(alpha), np.log(beta)))
    found = likelihood.log_likelihood(*arrays, resolution, jnp)
    np.testing.assert_allclose(found, by_scipy(durations, alpha, beta), rtol=1e-4, atol=1e-4)


@FORMS
def test_the_gradient_is_the_likelihoods_slope_even_where_it_is_clipped(resolution):
    durations, alpha, beta = cases(resolution)
    log_alpha, log_beta, step = np.log(alpha) + np.linspace(-6, 9, len(alpha)), np.log(beta), 1e-6
    slopes = [
        (ours(durations, log_alpha + a, log_beta + b) - ours(durations, log_alpha - a, log_beta - b)) / (2 * step)
        for a, b in ((step, 0), (0, step))
    ]
    found = likelihood.gradient(durations, log_alpha, log_beta)
    np.testing.assert_allclose(found, np.column_stack(slopes), rtol=1e-4, atol=1e-4)


@FORMS
def test_no_output_makes_the_networks_loss_or_its_slope_nan(resolution):
    jax = pytest.importorskip("jax")
    wild = [-1e30, -50, 0, 50, 1e30]
    grid = np.array(np.meshgrid([0, 1e-7, 1, 1e5], [0, 1], wild, wild), np.float32).reshape(4, -1)

    def loss(outputs):
        parameters = likelihood.log_parameters(outputs, 30.0, jax.numpy)
        return likelihood.log_likelihood(grid[0], grid[1], *parameters, resolution, jax.numpy).sum()

    value, slope = jax.jit(jax.value_and_grad(loss))(grid[2:].T)
    assert np.isfinite(value)
    assert np.isfinite(slope).all()


def half_censored(alpha, beta, resolution, random):
    days, watched = alpha * random.weibull(beta), alpha * random.weibull(beta)
    if resolution:
        days, watched = np.floor(days), np.round(watched)
    return Durations(np.minimum(days, watched), days < watched, resolution)


@pytest.mark.parametrize("resolution", [0.0, 1.0])
def test_regression_recovers_known_alpha_and_beta_with_half_the_rows_censored(resolution):
    random = np.random.default_rng(1)
    group = random.integers(2, size=20_000)
    durations = half_censored(np.array([20, 80])[group], np.array([0.8, 3])[group], resolution, random)
    model = WeibullRegression(WeibullParams(penalty=1e-4), 60, resolution)
    model.fit(Sample(Inputs(group[:, None] * 2.0 - 1), durations, np.ones(len(group))))
    alpha, beta = model.parameters(Inputs(np.array([[-1.0], [1.0]])))
    assert durations.observed.mean() == pytest.approx(0.5, abs=0.02)
    assert alpha == pytest.approx([20, 80], rel=0.03)
    assert beta == pytest.approx([0.8, 3], rel=0.03)


def test_regression_without_features_is_scipys_censored_fit():
    durations = half_censored(np.full(400, 30), np.full(400, 1.7), 0.0, np.random.default_rng(2))
    model = WeibullRegression(WeibullParams(), 60, 0.0)
    model.fit(Sample(Inputs(np.zeros((400, 1))), durations, np.ones(400)))
    beta, _, alpha = weibull_min.fit(CensoredData.right_censored(durations.days, ~durations.observed), floc=0)
    assert np.ravel(model.parameters(Inputs(np.zeros((1, 1))))) == pytest.approx([alpha, beta], rel=1e-3)
