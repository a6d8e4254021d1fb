"""`best`: one model, or a mix of several, picked from predictions for rows that none of them trained on."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, float]
Loss = Callable[[Weights], float]
"""Scores a mix of the models' held-out predictions. Lower is better."""

BLEND_STEPS = 10
# At 2, an equal mix of the two is just as good as the leader alone.
CLOSE = 3
# As a share of the metric.
CLEAR_LEAD = 0.03


def best_weights(models: list[str], rules: list[str], loss: Loss) -> Weights:
    """The models' blend. Rules are let in as far as one beats it, and fully where that is by a clear lead.

    The inner splits flatter rules, since models gain more from the rows that the final fit adds.
    """
    blend = blend_weights(models, loss)
    own, losses = loss(blend), {name: loss({name: 1.0}) for name in rules}
    if not (ahead := [name for name in rules if losses[name] < own]):
        return blend
    share = min((own - min(losses.values())) / (CLEAR_LEAD * abs(own)), 1.0) if 0 < abs(own) < np.inf else 1.0
    return _between(blend, blend_weights([*ahead, *models], loss), share)


def _between(first: Weights, second: Weights, share: float) -> Weights:
    weights = {name: (1 - share) * first.get(name, 0) + share * second.get(name, 0) for name in first | second}
    return {name: weight for name, weight in weights.items() if weight}


def blend_weights(names: list[str], loss: Loss) -> Weights:
    """Half by greedy selection, and half equally among the leader and its close rivals.

    One held-out stretch of time can hardly tell close rivals apart. A rival is close if it trails the leader by less
    than a few times what averaging the two gains, which needs no scale and so suits every metric.
    """
    losses = {name: loss({name: 1.0}) for name in names}
    leader = min(names, key=losses.__getitem__)

    def is_close(name: str) -> bool:
        gain = (losses[leader] + losses[name]) / 2 - loss({leader: 0.5, name: 0.5})
        return losses[name] - losses[leader] <= CLOSE * gain

    rivals = [name for name in names if losses[name] == losses[leader] or is_close(name)]
    return _between(greedy_weights(names, loss), dict.fromkeys(rivals, 1 / len(rivals)), 0.5)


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
