"""The censored Weibull log-likelihood, written once for NumPy and for the network's `jax.numpy`.

Alpha is the scale in days and beta the shape: the chance of no event within t days is exp(-(t / alpha) ** beta).
"""

from types import ModuleType
from typing import Any

import numpy as np

from hitherto.kinds.time_to_event.durations import ONE_SECOND, Durations, Floats

BETA_LIMIT = 20.0
# Alpha stays within this factor of the mean wait, which keeps every power of it finite.
ALPHA_LIMIT = 1e6
# Beyond this log of the cumulative hazard the loss grows in a straight line, so one wild row cannot overflow it.
STEEPEST = 5.0
FAINTEST = -30.0


def bounded(value: Any, limit: float, xp: ModuleType = np) -> Any:
    """`value` near zero, and never beyond the logarithm of `limit` on either side."""
    return float(np.log(limit)) * xp.tanh(value / float(np.log(limit)))


def log_parameters(outputs: Any, mean_wait: float, xp: ModuleType = np) -> tuple[Any, Any]:
    """The logs of alpha and beta from a model's two free outputs. Zeros give the mean wait and a beta of 1."""
    return float(np.log(mean_wait)) + bounded(outputs[:, 0], ALPHA_LIMIT, xp), bounded(outputs[:, 1], BETA_LIMIT, xp)


def log_likelihood(
    days: Any, observed: Any, log_alpha: Any, log_beta: Any, resolution: float, xp: ModuleType = np
) -> Any:
    """For each row. With a resolution the form is discrete: the event fell in [days, days + resolution)."""
    beta, log_days = xp.exp(log_beta), xp.log(xp.maximum(days, ONE_SECOND))
    log_hazard = beta * (log_days - log_alpha)
    waited = (days > 0) * xp.exp(xp.minimum(log_hazard, STEEPEST)) * (1 + xp.maximum(log_hazard - STEEPEST, 0))
    if not resolution:
        return observed * (log_beta + log_hazard - log_days) - waited
    log_step = _log_step(days, log_alpha, beta, resolution, xp)
    step = xp.exp(xp.clip(log_step, FAINTEST, STEEPEST))
    return observed * (xp.log(-xp.expm1(-step)) + xp.minimum(log_step - FAINTEST, 0)) - waited


def gradient(durations: Durations, log_alpha: Floats, log_beta: Floats) -> Floats:
    """The slopes of `log_likelihood` along the logs of alpha and beta, as two columns."""
    days, observed, resolution = durations.days, durations.observed, durations.resolution
    beta, started = np.exp(log_beta), np.maximum(days, ONE_SECOND)
    log_hazard = beta * (np.log(started) - log_alpha)
    hazard = (days > 0) * np.exp(np.minimum(log_hazard, STEEPEST))
    if resolution:
        step = np.exp(np.clip(_log_step(days, log_alpha, beta, resolution, np), FAINTEST, STEEPEST))
        pull = observed * step / np.expm1(step)
        growth = np.minimum(beta * np.log1p(resolution / started), 100)
        spread = beta * (np.log(days + resolution) - log_alpha) + (days > 0) * growth / np.expm1(growth)
    else:
        pull, spread = observed.astype(np.float64), 1 + log_hazard
    return np.column_stack([beta * (hazard - pull), pull * spread - hazard * log_hazard])


def _log_step(days: Any, log_alpha: Any, beta: Any, resolution: float, xp: ModuleType) -> Any:
    """The log of the hazard in [days, days + resolution), without subtracting two nearly equal powers."""
    share = xp.where(days > 0, -xp.expm1(-beta * xp.log1p(resolution / xp.maximum(days, ONE_SECOND))), 1)
    return beta * (xp.log(days + resolution) - log_alpha) + xp.log(share)
