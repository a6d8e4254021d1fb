"""From a classifier's scores to probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

Values = NDArray[np.float64]
# The pull towards no change, worth about this many rows: a handful of held-out outcomes should move little.
PRIOR_STRENGTH = 5.0
MIN_SLOPE = 0.05


@dataclass(frozen=True)
class Calibration:
    """Platt scaling for any number of classes. The slope is positive, so it never changes a binary ranking."""

    slope: float = 1.0
    shifts: Values | float = 0.0

    def probabilities(self, scores: Values) -> Values:
        """Rows by classes, from log-probabilities that may be off by a constant in each row."""
        return softmax(self.slope * scores + self.shifts, axis=1)

    @classmethod
    def fit(cls, scores: Values, wanted: Values, weights: Values, slope: float | None = None) -> "Calibration":
        """The closest match to `wanted`, which has a row of probabilities for each row of scores."""
        scores = scores - scores.mean(axis=1, keepdims=True)
        centre = np.average(scores, axis=0, weights=weights)
        centred, weights = scores - centre, weights / weights.mean()

        def cost(point: Values) -> tuple[float, Values]:
            logs = log_softmax(point[0] * centred + centre + point[1:], axis=1)
            errors = (np.exp(logs) - wanted) * weights[:, None]
            strayed = point - np.eye(len(point))[0]
            shrinkage = strayed * np.append(PRIOR_STRENGTH, np.full(len(centre), 0.1))
            gradient = np.append((errors * centred).sum(), errors.sum(axis=0)) + shrinkage
            return (shrinkage @ strayed / 2 - weights @ (wanted * logs).sum(axis=1)), gradient

        bounds = [(slope or MIN_SLOPE, slope), *[(None, None)] * len(centre)]
        best = minimize(cost, np.append(slope or 1, np.zeros(len(centre))), jac=True, bounds=bounds).x
        return cls(float(best[0]), best[1:] + (1 - best[0]) * centre)
