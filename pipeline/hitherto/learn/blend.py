"""`best`: one model, or a mix of several, picked from predictions for rows that none of them trained on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, float]
Loss = Callable[[Weights], float]
"""Scores a mix of the models' held-out predictions. Lower is better."""

BLEND_STEPS = 10


@dataclass(frozen=True)
class BlendRule:
    """Greedy selection. With `close`, half the weight is shared equally by rivals that are hard to tell apart."""

    close: float | None = None
    """The share of the leader's skill that a rival must reach, or the multiple of its loss that it may have."""
    by_skill: bool = False
    takes_baseline: bool = False

    def weights(self, names: list[str], loss: Loss, skill: Callable[[float], float]) -> Weights:
        if self.close is None:
            return greedy_weights(names, loss)
        losses = {name: loss({name: 1.0}) for name in names}
        least = min(losses.values())
        if self.by_skill:
            selected = greedy_weights([name for name in names if skill(losses[name]) >= skill(least) / 2], loss)
            rivals = [name for name in names if skill(losses[name]) >= self.close * skill(least)]
        else:
            selected = greedy_weights(names, loss)
            rivals = [name for name in names if losses[name] <= self.close * least]
        shares = {name: (selected.get(name, 0) + (name in rivals) / len(rivals)) / 2 for name in names}
        return {name: share for name, share in shares.items() if share}


def greedy_weights(names: list[str], loss: Loss) -> Weights:
    """Positive weights that sum to 1, for the models that earn one.

    The mix grows by one equal share at a time, always of the model that helps most (Caruana's ensemble selection).
    That works for any metric, smooth or not, and its coarse weights overfit little. Ties go to the first.
    """

    def shares(picked: list[str]) -> Weights:
        return {name: picked.count(name) / len(picked) for name in names if name in picked}

    @cache
    def cached_loss(*weights: tuple[str, float]) -> float:
        return loss(dict(weights))

    def loss_of(picked: list[str]) -> float:
        return cached_loss(*shares(picked).items())

    mixes: list[list[str]] = [[]]
    for _ in range(BLEND_STEPS):
        mixes.append(min(([*mixes[-1], name] for name in names), key=loss_of))
    return shares(min(mixes[1:], key=loss_of))


def mix(predictions: Mapping[str, NDArray], weights: Mapping[str, float]) -> NDArray[np.float64]:
    """The weighted mean of the models' predictions, which may have any shape."""
    return np.sum([weight * predictions[name] for name, weight in weights.items()], axis=0)
