"""Tests of one series' form. Each gives its verdict, or None where the series is too short or too flat to tell."""

import warnings

import numpy as np

from hitherto.kinds.forecast.kernels import Values

MIN_VALUES = 8
ONE_SIDED_1_PERCENT = 2.33
KPSS_5_PERCENT = 0.463
# On the usual scale of evidence, a log-likelihood this much higher is a real preference.
CLEAR_PREFERENCE = 2.0
# Beyond this many mean deviations from its median, a spiky series is drawn in.
SPIKE_DEVIATIONS = 1.2


def is_periodic(values: Values, season: int, shorter: int = 1) -> bool | None:
    """Whether changes are correlated with those a season earlier, beyond Bartlett's 1% bound.

    Changes are taken over the `shorter` season, so that a daily cycle alone does not pass for a weekly one.
    """
    changes = values[shorter:] - values[:-shorter]
    if np.isfinite(changes[season:] + changes[:-season]).sum() < max(season // 2, MIN_VALUES):
        return None
    count = np.isfinite(changes).sum()
    centred = np.nan_to_num(changes - np.nanmean(changes))
    if np.allclose(centred, 0, atol=1e-9 * np.nanmax(np.abs(values))):
        return None
    near = [centred[lag:] @ centred[:-lag] / (centred @ centred) for lag in range(1, min(shorter + 1, season))]
    correlation = centred[season:] @ centred[:-season] / (centred @ centred)
    return bool(correlation > ONE_SIDED_1_PERCENT * np.sqrt((1 + 2 * np.sum(np.square(near))) / count))


def is_stationary(values: Values, season: int = 1) -> bool | None:
    """Whether the KPSS test, at 5%, accepts a constant level once each period's usual value is taken out."""
    from statsmodels.tsa.stattools import kpss

    present = np.flatnonzero(np.isfinite(values))
    if len(present) < max(2 * season, MIN_VALUES):
        return None
    phases = present % season
    usual = np.bincount(phases, values[present])[phases] / np.bincount(phases)[phases]
    remainder = values[present] - usual
    if np.allclose(remainder, 0, atol=1e-9 * np.abs(usual).max()):
        return True
    with warnings.catch_warnings(action="ignore"):
        return bool(kpss(remainder, nlags=int(4 * (len(present) / 100) ** 0.25))[0] < KPSS_5_PERCENT)


def is_exponential(values: Values, season: int = 1) -> bool | None:
    """Whether the series moves by ratios rather than by amounts: Box and Cox's likelihood, log against none."""
    before, after = values[:-season], values[season:]
    paired = np.isfinite(before + after)
    if paired.sum() < MIN_VALUES:
        return None
    positive = paired & (before > 0) & (after > 0)
    if np.nanmin(values) < 0 or positive.sum() < 0.8 * paired.sum():
        return False
    before, after = before[positive], after[positive]
    amounts, ratios = float(np.var(after - before)), float(np.var(np.log(after / before)))
    if amounts < (1e-9 * after.max()) ** 2:
        return False
    gain = len(after) / 2 * np.log(amounts / max(ratios, 1e-24)) - np.log(after * before).sum() / 2
    return bool(gain > CLEAR_PREFERENCE)


def is_spiky(values: Values, season: int = 1) -> bool | None:
    """Whether changes are likelier after an inverse hyperbolic sine about the median, as for power prices."""
    paired = np.isfinite(values[season:] - values[:-season])
    if paired.sum() < MIN_VALUES:
        return None
    deviations = values - np.nanmedian(values)
    if (spread := SPIKE_DEVIATIONS * np.nanmean(np.abs(deviations))) <= 1e-9 * np.nanmax(np.abs(values)):
        return False
    # A series that has left its median for good has a trend, and no spikes.
    if abs(np.mean(np.sign(deviations[np.isfinite(deviations)][-paired.sum() // 3 :]))) == 1:
        return False
    scores = deviations / spread
    plain, drawn_in = (
        np.abs(each[season:] - each[:-season])[paired].mean() + 1e-12 for each in (scores, np.arcsinh(scores))
    )
    gain = paired.sum() * np.log(plain / drawn_in) - np.log1p(scores[season:][paired] ** 2).sum() / 2
    return bool(gain > CLEAR_PREFERENCE)
