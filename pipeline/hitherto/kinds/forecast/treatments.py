"""What is done to the target before a global model sees it, chosen from the training data and reversed afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitherto.kinds.forecast.diagnostics import is_exponential, is_periodic, is_stationary
from hitherto.kinds.forecast.kernels import Integers, Values
from hitherto.spec.forecast import Treatments

# A season that a quarter of the series show is worth its inputs: a model can ignore them for the rest.
PERIODIC_SHARE = 0.25
# A further season only adds inputs, while the first is differenced.
FURTHER_SEASON_SHARE = 0.1
# The log is of the value plus this share of the series' mean, so that a zero or a dip is no outlier.
LOG_OFFSET = 0.1
SCALE_SEASONS = 24


@dataclass(frozen=True)
class Treated:
    """The treatments of some rows, each with figures from its own history. The arrays broadcast together."""

    logged: NDArray[np.bool_]
    offset: Values
    scale: Values
    anchor: Values
    """What each target is measured from, after the log."""

    @property
    def unit(self) -> Values:
        """What a step of one from the anchor is worth in the target's units, while steps are small."""
        return self.scale * np.exp(np.where(self.logged, self.anchor, 0))

    def log(self, values: Values) -> Values:
        if not self.logged.any():
            return values
        return np.where(self.logged, np.log(np.maximum(values + self.offset, self.offset / 100)), values)

    def apply(self, values: Values) -> Values:
        return (self.log(values) - self.anchor) / self.scale

    def reverse(self, treated: Values) -> Values:
        values = treated * self.scale + self.anchor
        # The cap only keeps a wild model's output finite.
        return np.where(self.logged, np.exp(np.minimum(values, np.log(self.offset) + 20)) - self.offset, values)


@dataclass(frozen=True)
class Treatment:
    seasons: tuple[int, ...]
    log: bool
    difference: str
    scale: bool

    @property
    def season(self) -> int:
        """The shortest season, which is 1 where there is none."""
        return self.seasons[0] if self.seasons else 1

    def of(self, windows: Values, steps: Integers) -> Treated:
        """The figures for windows without gaps, and targets that lie `steps` beyond them."""
        size = np.abs(windows).mean(axis=1, keepdims=True)
        logged = self.log & (windows.min(axis=1, keepdims=True) >= 0) & (size > 0)
        ones = np.ones_like(size)
        plain = Treated(logged, np.where(logged, LOG_OFFSET * size, 1.0), ones, 0 * ones)
        history = plain.log(windows)
        if self.difference == "none":
            anchor = history.mean(axis=1, keepdims=True) if self.scale else plain.anchor
        else:
            anchor = season_before(history, steps, self.season if self.difference == "seasonal" else 1)
        scale = _usual_change(history, self.season, np.where(logged, 1.0, size)) if self.scale else ones
        return replace(plain, scale=scale, anchor=np.broadcast_to(anchor, steps.shape))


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
    moved = (changes > 0).sum(axis=1, keepdims=True)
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

    vote = Vote.on(histories, is_stationary, season)
    reason = vote.saying("keep a constant level (KPSS, at 5%)")
    verdict = "seasonal" if found else "none" if vote.reaches(0.5) else "latest"
    for way, name, why in (
        ("seasonal", "seasonal difference", f"The series have a season of {season}." if found else "No season shows."),
        (
            "latest",
            "difference from the latest value",
            f"{reason} The seasonal difference removes the level." if found else reason,
        ),
    ):
        settle(name, asked.difference == way if asked.difference else None, verdict == way, why)

    sizes = np.nanmean(np.abs(histories[np.isfinite(histories).any(axis=1)]), axis=1)
    reason = f"The series' mean sizes run from {sizes.min():,.4g} to {sizes.max():,.4g}, and each one's can drift."
    scale = settle("scaling per series", asked.scale, True, reason)
    return Treatment(tuple(found), log, asked.difference or verdict, scale), choices
