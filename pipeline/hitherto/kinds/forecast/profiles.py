"""What each series does at each time of year, with as much taken out as noise could explain.

One or two years say little about one series, so the series lend each other their shapes (empirical Bayes).
Arrays have a line a series, and NaN where there is no value.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import circulant
from scipy.ndimage import uniform_filter1d
from sklearn.neighbors import NearestNeighbors

from hitherto.kinds.forecast.kernels import Integers, Values, mean_of, median_of

YEARLY_DECAY = 0.7
# Noise is measured roughly, and to drop a season costs more than to keep some noise.
NOISE_TAKEN_OUT = 0.8
# Much of what looks like a walk over some weeks has faded within a year.
WALK_BELIEVED = 0.3
FROM_NO_SEASON_TO_A_CLEAR_ONE = (1.3, 1.7)
LEAST_SHARE_OF_A_SHAPE = 0.05
# A period that lies this many deviations from the shared shapes is a peak of the series' own.
PEAK = 3.0
CHANGES_TO_MEASURE_NOISE = 8
MEDIAN_TO_VARIANCE = 2.2
# With this many phases, a few shapes cannot describe all series, and each also takes from those most like it.
PHASES_FOR_NEIGHBOURS = 26
NEIGHBOURS = 8
MOST_PEERS = 5000
HARMONICS = 26
# Against a penalty of 1 for a fixed date: what happens at an event is put down to the event.
EVENT_PENALTY = 0.1
LEAST_PENALTY = 1e-4
EVIDENCE_STEPS = 8


@dataclass(frozen=True)
class Noise:
    """Variances a period: of what passes, and of the steps of a random walk."""

    passing: Values
    lasting: Values
    certainty: float
    """From 0 to 1, as the years overlap for long enough to tell a walk from a season."""

    @classmethod
    def of(cls, values: Values, year: int) -> "Noise":
        """From the changes on a year before, which hold no season. While those are few, from the series' own too."""
        yearly = (values[:, year:] - values[:, :-year]) / np.sqrt(2)
        count, lag = np.isfinite(np.diff(yearly)).sum(axis=1, keepdims=True), max(year // 8, 3)
        share = np.minimum(count / CHANGES_TO_MEASURE_NOISE, 1)

        def variance(by: int, average: Callable[[Values], Values]) -> Values:
            seen, own = ((each[:, by:] - each[:, :-by]) ** 2 for each in (yearly, values))
            usual = np.nan_to_num(_robust_variance(own), nan=1.0)
            return np.where(np.isfinite(found := average(seen)), share * found + (1 - share) * usual, usual)

        lasting = (variance(lag, _robust_variance) - variance(1, _robust_variance)).clip(0) / (lag - 1)
        changes = variance(1, mean_of)
        return cls(
            np.maximum(changes - WALK_BELIEVED * lasting, changes / 10) / 2 + 1e-12,
            lasting,
            min(3 * count.max() / year, 1.0),
        )


def _robust_variance(squares: Values) -> Values:
    """A few large changes do not raise it, unless nearly all the others are zero."""
    return np.where((median := median_of(squares)) > 0, MEDIAN_TO_VARIANCE * median, mean_of(squares))


def without_trend(values: Values, phases: Integers, year: int) -> Values:
    """The line of growth on a year before is taken out, and then the level of the year around each period."""
    slope = np.nan_to_num(mean_of(values[:, year:] - values[:, :-year])) / year
    level = values - slope * np.arange(values.shape[1])
    rough = np.nan_to_num(_by_phase(level - mean_of(level), phases, year)[0])
    adjusted = level - (rough - rough.mean(axis=1, keepdims=True))[:, phases]
    present = np.isfinite(adjusted)
    sums, counts = (
        uniform_filter1d(each, year | 1, mode="constant") for each in (np.nan_to_num(adjusted), present * 1.0)
    )
    return level - sums / np.maximum(counts, 1e-9)


def event_effects(values: Values, phases: Integers, year: int, events: list[Values], noise: Noise) -> Values:
    """The effect of each column of `events`, which a ridge regression tells apart from the time of year."""
    harmonics = np.arange(1, min(HARMONICS, year // 2) + 1)
    angles = 2 * np.pi * np.outer(phases, harmonics) / year
    free = np.column_stack([*events, np.sin(angles) / harmonics, np.cos(angles) / harmonics])
    design = np.column_stack([free, np.eye(year)[phases]])
    columns = sum(event.shape[1] for event in events)
    groups = np.concatenate([np.arange(columns), np.full(2 * len(harmonics), columns), np.full(year, columns + 1)])
    most = np.append(np.full(columns + 1, EVENT_PENALTY), 1.0)
    solution = _ridge(design, np.nan_to_num(values) / np.sqrt(noise.passing), groups, most)
    effects, start = [], 0
    for event in events:
        weights, start = solution[start : start + event.shape[1]], start + event.shape[1]
        own, variance = np.nan_to_num(values) @ weights.T, noise.passing * np.square(weights).sum(axis=1)
        shared = _beyond_noise(own.mean(axis=0, keepdims=True), variance.mean(axis=0, keepdims=True) / len(own))
        effects.append(shared + _beyond_noise(own - shared, variance))
    return np.column_stack(effects)


def yearly_profiles(values: Values, phases: Integers, year: int, noise: Noise) -> Values:
    """A column for each of the `year` phases, from values without a trend."""
    means, years = _by_phase(values, phases, year)
    means = np.nan_to_num(means - mean_of(means))
    years = np.nan_to_num(mean_of(years), nan=1.0)
    passing, lasting = noise.passing / years, WALK_BELIEVED * noise.lasting / years
    variance, most = (passing + steps * year / 12 for steps in (lasting, noise.lasting / years))
    total = np.maximum(np.mean(means**2, axis=1, keepdims=True), variance)
    walk = np.append(0, 0.25 / np.sin(np.pi * np.arange(1, year // 2 + 1) / year) ** 2)
    shared_noise = NOISE_TAKEN_OUT * (np.mean(passing / total) + np.mean(lasting / total) * walk)

    shares, shapes = _shapes(means / np.sqrt(total), shared_noise)
    signal = _evidence(means, noise, years) * (total - NOISE_TAKEN_OUT * variance) * shares
    doubt = passing + lasting * np.sum(shapes * (_covariance(walk, year) @ shapes), axis=0)
    profiles = (means @ shapes * signal / (signal + doubt)) @ shapes.T
    if len(means) > year >= PHASES_FOR_NEIGHBOURS:
        profiles = (profiles + _from_neighbours(profiles, means / np.sqrt(total))) / 2
    rest = means - profiles
    return profiles + rest * (1 - PEAK**2 * most / (rest**2 + 1e-24)).clip(0)


def _evidence(profiles: Values, noise: Noise, years: Values) -> float:
    """From 0 to 1: whether the series together vary by more than random walks would, by period or by month."""
    year, change, ratios = profiles.shape[1], 2 * noise.passing + noise.lasting, []
    for span in (1, max(year // 12, 1)):
        seen = np.mean(uniform_filter1d(profiles, span, mode="wrap") ** 2, axis=1, keepdims=True)
        ratios.append(
            np.sum(seen / change) / np.sum((noise.passing / span + noise.lasting * year / 12) / years / change)
        )
    return float(max(np.interp(max(ratios), FROM_NO_SEASON_TO_A_CLEAR_ONE, (0, 1)), 1 - noise.certainty))


def _ridge(design: Values, values: Values, groups: Integers, most: Values) -> Values:
    """The matrix that turns a series into its coefficients. `values` have a noise of 1.

    Each group of columns has a penalty, which falls from `most` as the group proves to matter (MacKay's evidence).
    """
    products, moments, penalties = design.T @ design, values @ design, most
    for _ in range(EVIDENCE_STEPS):
        inverse = np.linalg.inv(products + np.diag(penalties[groups]))
        settled = np.bincount(groups, 1 - penalties[groups] * np.diag(inverse))
        sizes = np.bincount(groups, np.mean((moments @ inverse) ** 2, axis=0))
        penalties = np.where(settled > 1e-6, np.clip(settled / (sizes + 1e-12), LEAST_PENALTY, most), most)
    return inverse @ design.T


def _shapes(profiles: Values, noise: Values) -> tuple[Values, Values]:
    """The principal shapes of the profiles, as columns, and their shares of the signal, which average 1.

    It takes more series than phases to learn shapes. Fewer only say how smooth a profile is, by their spectrum.
    """
    count, year = profiles.shape
    spectrum = np.mean(np.abs(np.fft.rfft(profiles)) ** 2, axis=0) / year - noise
    bands = np.unique(np.floor(2 * np.log2(np.arange(len(spectrum)) + 0.5)), return_inverse=True)[1]
    smooth = _covariance((np.bincount(bands, spectrum) / np.bincount(bands)).clip(0)[bands], year)
    learned = profiles.T @ profiles / count - _covariance(noise, year)
    trust = max((count - year) / (count + year), 0)
    shares, shapes = np.linalg.eigh(trust * learned + (1 - trust) * smooth)
    shares = shares.clip(0) + LEAST_SHARE_OF_A_SHAPE * shares.clip(0).mean() + 1e-12
    return shares / shares.mean(), shapes


def _from_neighbours(profiles: Values, shapes: Values) -> Values:
    """Each profile as the mean of the raw `shapes` of the series that are most like it, at its own size."""
    directions = profiles / (np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-12)
    peers = np.arange(len(profiles))[:: -(-len(profiles) // MOST_PEERS)]
    search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, algorithm="brute").fit(directions[peers])
    nearest = peers[search.kneighbors(directions, return_distance=False)[:, 1:]]
    usual = np.sum([shapes[each] for each in nearest.T], axis=0)
    return usual * (usual * profiles).sum(axis=1, keepdims=True) / (np.square(usual).sum(axis=1, keepdims=True) + 1e-12)


def _covariance(spectrum: Values, year: int) -> Values:
    return circulant(np.fft.irfft(spectrum, year))


def _by_phase(values: Values, phases: Integers, year: int) -> tuple[Values, Values]:
    """Each phase's mean, in which recent years count more, and how many years that is worth."""
    weights = np.isfinite(values) * YEARLY_DECAY ** (np.arange(values.shape[1])[::-1] // year)
    members = np.eye(year)[phases]
    total = np.where((summed := weights @ members) > 0, summed, np.nan)
    return (np.nan_to_num(values) * weights) @ members / total, total**2 / (weights**2 @ members + 1e-24)


def _beyond_noise(effects: Values, variances: Values) -> Values:
    """An event's effects are shrunk together (James and Stein), but one that stands out is kept."""
    together = 1 - 1.5 * variances.sum(axis=1, keepdims=True) / (np.square(effects).sum(axis=1, keepdims=True) + 1e-24)
    alone = 1 - PEAK**2 * variances / (effects**2 + 1e-24)
    return effects * np.maximum(together, alone).clip(0)
