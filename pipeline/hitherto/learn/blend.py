"""`best`: one model, or a mix of several, picked from predictions for rows that none of them trained on."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Loss = Callable[[Values], float]
"""Scores held-out predictions. Lower is better."""

BLEND_STEPS = 10


def choose(held_out: Mapping[str, Values], loss: Loss) -> str:
    """The name with the lowest loss. Ties go to the first, and a loss that is not a number comes last."""
    return min(held_out, key=lambda name: np.nan_to_num(loss(held_out[name]), nan=np.inf))


def blend_weights(held_out: Mapping[str, Values], loss: Loss) -> dict[str, float]:
    """Positive weights that sum to 1, for the models that earn one.

    The mix grows by one equal share at a time, always of the model that helps most (Caruana's ensemble selection).
    That works for any metric, smooth or not, and its coarse weights overfit little.
    """
    picked: list[str] = []
    mixes: dict[str, Values] = {}
    total: Values | float = 0.0
    for size in range(1, BLEND_STEPS + 1 if len(held_out) > 1 else 2):
        picked.append(choose({name: (total + values) / size for name, values in held_out.items()}, loss))
        total = total + held_out[picked[-1]]
        mixes[str(size)] = total / size
    kept = picked[: int(choose(mixes, loss))]
    return {name: kept.count(name) / len(kept) for name in held_out if name in kept}


def mix(predictions: Mapping[str, Values], weights: Mapping[str, float]) -> Values:
    """The weighted mean of the models' predictions, which may have any shape."""
    return np.sum([weight * predictions[name] for name, weight in weights.items()], axis=0)
