"""What is done to the target before a global model sees it, chosen from the training data and reversed afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.kinds.forecast.diagnostics import SPIKE_DEVIATIONS, is_exponential, is_periodic, is_spiky, is_stationary
from hitherto.kinds.forecast.kernels import Integers, Mask, Values, mean_of, median_of
from hitherto.spec.forecast import Treatments

# A season that a quarter of the series show is worth its inputs: a model can ignore them for the rest.
PERIODIC_SHARE = 0.25
# A further season only adds inputs, while the first is differenced.
FURTHER_SEASON_SHARE = 0.1
# The log is of the value plus this share of the series' mean, so that a zero or a dip is no outlier.
LOG_OFFSET = 0.25
SCALE_SEASONS = 24
FITTED_SEASONS = 15
MIN_FITTED_PERIODS = 200


def fitted_width(season: int) -> int:
    """The periods of history that a series is tested on, and that a model of it alone is fitted to."""
    return max(min(FITTED_SEASONS * season, 1000), 3 * season, MIN_FITTED_PERIODS)


@dataclass(frozen=True)
class Treated:
    """The treatments of some rows, each with figures from its own history. The arrays broadcast together."""

    logged: Mask
    offset: Values
    centre: Values
    spread: Values
    """Of the inverse hyperbolic sine that draws spikes in. Zero where there is none."""
    scale: Values
    anchor: Values
    """What each target is measured from, once it is stabilised."""
    factor: Values
    shift: Values
    """Together they take the yearly effects out of each target."""

    @property
    def unit(self) -> Values:
        """What a step of one from the anchor is worth in the target's units, while steps are small."""
        return (self.reverse(np.array(0.01)) - self.reverse(np.array(0.0))) * 100

    def stabilised(self, values: Values) -> Values:
        """On a scale on which large values change by no more than small ones."""
        if self.logged.any():
            values = np.where(self.logged, np.log(np.maximum(values + self.offset, self.offset / 100)), values)
        return self._through(np.arcsinh, values)

    def unadjusted(self, values: Values) -> Values:
        """`apply` for values that are not the targets' own, and so have other yearly effects."""
        return (self.stabilised(values) - self.anchor) / self.scale

    def apply(self, values: Values) -> Values:
        return self.unadjusted(values * self.factor + self.shift)

    def reverse(self, treated: Values) -> Values:
        # The caps only keep a wild model's output finite.
        values = self._through(lambda scores: np.sinh(scores.clip(-10, 10)), treated * self.scale + self.anchor)
        if self.logged.any():
            values = np.where(self.logged, np.exp(np.minimum(values, np.log(self.offset) + 20)) - self.offset, values)
        return (values - self.shift) / self.factor

    def _through(self, curve: Callable[[Values], Values], values: Values) -> Values:
        if not (used := self.spread > 0).any():
            return values
        spread = np.where(used, self.spread, 1.0)
        return np.where(used, self.centre + spread * curve((values - self.centre) / spread), values)


@dataclass(frozen=True)
class Treatment:
    seasons: tuple[int, ...]
    log: bool
    difference: str
    """What ARIMA takes out, and the global models too where the spec sets it."""
    scale: bool
    spikes: bool = False

    @property
    def season(self) -> int:
        """The shortest season, which is 1 where there is none."""
        return self.seasons[0] if self.seasons else 1

    def stabiliser(self, windows: Values, plain: Mask | bool = False) -> Treated:
        """The log and the treatment of spikes alone. The rows in `plain` get neither, which would bias their mean."""
        size = mean_of(np.abs(windows))
        is_positive = ~(windows < -LOG_OFFSET * size / 2).any(axis=1, keepdims=True) & (size > 0)
        logged, zeros, ones = self.log & is_positive & ~np.asarray(plain), np.zeros_like(size), np.ones_like(size)
        treated = Treated(logged, np.where(logged, LOG_OFFSET * size, 1.0), zeros, zeros, ones, zeros, ones, zeros)
        if not self.spikes:
            return treated
        centre = median_of(history := treated.stabilised(windows))
        spread = SPIKE_DEVIATIONS * mean_of(np.abs(history - centre))
        return replace(treated, centre=centre, spread=np.where(plain | (spread < 1e-9 * np.abs(centre)), 0, spread))

    def of(self, windows: Values, steps: Integers, plain: Mask | bool = False) -> Treated:
        """The figures for windows without gaps, and targets that lie `steps` beyond them."""
        treated = self.stabiliser(windows, plain)
        history, size = treated.stabilised(windows), np.abs(windows).mean(axis=1, keepdims=True)
        if self.difference == "none":
            anchor = history.mean(axis=1, keepdims=True) if self.scale else treated.anchor
        else:
            anchor = season_before(history, steps, self.season if self.difference == "seasonal" else 1)
        scale = _usual_change(history, self.season, np.where(treated.logged, 1.0, size))
        return replace(
            treated, scale=scale if self.scale else treated.scale, anchor=np.broadcast_to(anchor, steps.shape)
        )


def seasons_back(steps: Integers, season: int) -> Integers:
    """For a target `steps` beyond a window, the latest position at its place in the season, from the end (-1)."""
    return (steps - 1) % season - season


def season_before(windows: Values, steps: Integers, season: int) -> Values:
    """The seasonal naive forecast. With a season of 1 it is the latest value."""
    return np.take_along_axis(windows, seasons_back(steps, season), axis=1)


def _usual_change(history: Values, season: int, size: Values) -> Values:
    recent = history[:, -SCALE_SEASONS * season :]
    changes = np.abs(recent[:, season:] - recent[:, :-season])
    # A filled gap repeats a value, and must not make the series look calm.
    moved = (changes > size / 1e12).sum(axis=1, keepdims=True)
    usual = np.maximum(changes.sum(axis=1, keepdims=True) / np.maximum(moved, 1), size / 1e6)
    return np.where(moved > 0, usual, np.where(size > 0, size / 10, 1.0))


@dataclass(frozen=True)
class Vote:
    passed: int
    tested: int

    @classmethod
    def on(cls, histories: Values, test: Callable[..., bool | None], *settings: int) -> "Vote":
        verdicts = [test(values, *settings) for values in histories]
        return cls(verdicts.count(True), len(verdicts) - verdicts.count(None))

    def reaches(self, share: float) -> bool:
        return self.passed > 0 and self.passed >= share * self.tested

    def saying(self, claim: str) -> str:
        if not self.tested:
            return "No series is long and varied enough to test."
        return f"{self.passed:,} of the {self.tested:,} series tested {claim}."


def choose_treatment(
    histories: Values, candidates: list[int], seasons: list[int] | None, asked: Treatments
) -> tuple[Treatment, list[dict[str, Any]]]:
    """The treatment that the series vote for, where the spec leaves it open, and each choice with its reason."""
    choices: list[dict[str, Any]] = []

    def settle(name: str, wish: bool | None, verdict: bool, reason: str) -> bool:
        chosen = verdict if wish is None else wish
        choices.append({"treatment": name, "chosen": chosen, "reason": reason if wish is None else "Set in the spec."})
        return chosen

    found: list[int] = []
    for length in sorted(set(candidates if seasons is None else seasons)):
        vote = Vote.on(histories, is_periodic, length, found[-1] if found else 1)
        reason = vote.saying(f"repeat after {length} periods (autocorrelation of changes, at 1%)")
        shown = vote.reaches(FURTHER_SEASON_SHARE if found else PERIODIC_SHARE)
        if settle(f"season of {length}", True if seasons else None, shown, reason):
            found.append(length)
    season = found[0] if found else 1

    vote = Vote.on(histories, is_exponential, season)
    reason = vote.saying("move by ratios rather than by amounts (Box-Cox likelihood)")
    log = settle("log", asked.log, vote.reaches(0.5), reason)

    vote = Vote.on(Treatment((), log, "none", False).stabiliser(histories).stabilised(histories), is_spiky, season)
    reason = vote.saying("change most when far from their median (likelihood of the inverse hyperbolic sine)")
    spikes = settle("spikes drawn in", asked.spikes, vote.reaches(0.5), reason)

    is_level = Vote.on(histories, is_stationary, season).reaches(0.5)
    verdict = "seasonal" if found else "none" if is_level else "latest"
    ways = {None: "the smoothed forecast", "seasonal": "a season before", "latest": "the latest value", "none": "zero"}
    reason = "It follows the level and the season, as fast as has been best for each series."
    settle(f"difference from {ways[asked.difference]}", True if asked.difference else None, True, reason)

    sizes = np.nan_to_num(mean_of(np.abs(histories))) if len(histories) else np.zeros(1)
    reason = f"The series' mean sizes run from {sizes.min():,.4g} to {sizes.max():,.4g}, and each one's can drift."
    scale = settle("scaling per series", asked.scale, True, reason)
    return Treatment(tuple(found), log, asked.difference or verdict, scale, spikes), choices
