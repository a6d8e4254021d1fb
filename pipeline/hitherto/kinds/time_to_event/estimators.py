"""What every time-to-event model is given and gives back, and the two simplest: Kaplan-Meier and Weibull regression."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from hitherto.encoders.columns import spread_evenly
from hitherto.kinds.time_to_event import likelihood
from hitherto.kinds.time_to_event.curves import SurvivalCurves, knots_for
from hitherto.kinds.time_to_event.durations import Durations, Floats, kaplan_meier
from hitherto.spec.models import WeibullParams

if TYPE_CHECKING:
    from hitherto.kinds.time_to_event.sequences import Sequences

HESSIAN_ROWS = 5000


@dataclass(frozen=True)
class Inputs:
    matrix: Floats
    """The prepared features, which are near zero for a typical row."""
    sequences: "Sequences | None" = None


@dataclass(frozen=True)
class Sample:
    inputs: Inputs
    durations: Durations
    weights: Floats


class Estimator(ABC):
    def __init__(self, params: Any, horizon: float, resolution: float) -> None:
        self.params, self.horizon, self.knots = params, horizon, knots_for(horizon, resolution)

    def tune(self, earlier: Sample, later: Sample) -> dict[str, float]:
        """Fits to `earlier` with the settings that do best on `later`. Keeps them for `fit`, and returns them."""
        self.fit(earlier)
        return {}

    @abstractmethod
    def fit(self, sample: Sample) -> None: ...

    @abstractmethod
    def predict(self, inputs: Inputs) -> SurvivalCurves: ...

    @abstractmethod
    def attributions(self, inputs: Inputs) -> Floats | None:
        """About how far each column of the matrix moves the log of each row's hazard within the horizon."""


class KaplanMeier(Estimator):
    """The same curve for every row."""

    def fit(self, sample: Sample) -> None:
        durations = sample.durations
        reached = self.knots[: np.searchsorted(self.knots, durations.days[durations.observed].max(), "right") + 1]
        survival = kaplan_meier(durations, reached - durations.resolution / 2, sample.weights)
        # Half a row is held back, because a curve that reaches zero calls any longer wait impossible.
        hazard = -np.log(np.maximum(survival, 0.5 / (len(durations) + 1)))
        self.hazard = SurvivalCurves.from_steps(self.knots, np.diff(hazard, prepend=0)[None]).cumulative_hazard

    def predict(self, inputs: Inputs) -> SurvivalCurves:
        return SurvivalCurves(self.knots, np.repeat(self.hazard, len(inputs.matrix), axis=0))

    def attributions(self, inputs: Inputs) -> Floats:
        return np.zeros_like(inputs.matrix)


class WeibullEstimator(Estimator):
    @abstractmethod
    def parameters(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """Each row's alpha and beta."""

    def predict(self, inputs: Inputs) -> SurvivalCurves:
        return SurvivalCurves.weibull(self.knots, *self.parameters(inputs))


class WeibullRegression(WeibullEstimator):
    """The logs of alpha and beta are linear in the features, with a ridge penalty."""

    PENALTIES = (1.0, 0.1, 0.01, 0.001)
    params: WeibullParams
    coefficients: Floats
    """The intercepts, and then a row for each feature. The columns are for alpha and beta."""
    penalty = 0.1

    def tune(self, earlier: Sample, later: Sample) -> dict[str, float]:
        best, start = -np.inf, None
        for penalty in [self.params.penalty] if self.params.penalty else self.PENALTIES:
            self._solve(earlier, penalty, start)
            score = np.average(self.predict(later.inputs).log_likelihood(later.durations), weights=later.weights)
            if start is not None and score <= best:
                self.coefficients = start
                break
            best, self.penalty, start = score, penalty, self.coefficients
        return {"penalty": self.penalty}

    def fit(self, sample: Sample) -> None:
        self._solve(sample, self.params.penalty or self.penalty, None)

    def parameters(self, inputs: Inputs) -> tuple[Floats, Floats]:
        outputs = self.coefficients[0] + inputs.matrix @ self.coefficients[1:]
        log_alpha, log_beta = likelihood.log_parameters(outputs, self.mean_wait)
        return np.exp(log_alpha), np.exp(log_beta)

    def attributions(self, inputs: Inputs) -> Floats:
        (alpha,), (beta,) = self.parameters(Inputs(np.zeros((1, inputs.matrix.shape[1]))))
        return inputs.matrix * (self.coefficients[1:] @ [-beta, beta * np.log(self.horizon / alpha)])

    def _solve(self, sample: Sample, penalty: float, start: Floats | None) -> None:
        matrix, durations, shares = sample.inputs.matrix, sample.durations, sample.weights / sample.weights.sum()
        self.mean_wait = durations.mean_wait
        # What the data says grows with its events, not its rows, so the penalty is measured against them.
        # One row's worth is added, which keeps a handful of rows from being fitted exactly.
        ridge = penalty * (shares @ durations.observed) + 1 / len(shares)
        limits = np.log([likelihood.ALPHA_LIMIT, likelihood.BETA_LIMIT])

        def likelihoods_and_gradients(flat: Floats) -> tuple[Floats, Floats]:
            """Each row's log-likelihood, and its slopes along the two outputs."""
            outputs = flat[:2] + matrix @ flat.reshape(-1, 2)[1:]
            log_alpha, log_beta = likelihood.log_parameters(outputs, self.mean_wait)
            fits = likelihood.log_likelihood(
                durations.days, durations.observed, log_alpha, log_beta, durations.resolution
            )
            return fits, likelihood.gradient(durations, log_alpha, log_beta) * (1 - np.tanh(outputs / limits) ** 2)

        first = np.zeros(2 * matrix.shape[1] + 2) if start is None else start.ravel()
        # The search runs along axes on which the loss bends about equally, so that correlated features do not slow it.
        factor = _hessian_cholesky(matrix, likelihoods_and_gradients(first)[1], shares, ridge)
        along_axes = partial(solve_triangular, factor, check_finite=False)

        def loss(step: Floats) -> tuple[float, Floats]:
            flat = first + along_axes(step)
            slopes, (fits, gradients) = flat.reshape(-1, 2)[1:], likelihoods_and_gradients(flat)
            gradients *= shares[:, None]
            descent = np.vstack([-gradients.sum(axis=0), ridge * slopes - matrix.T @ gradients])
            return ridge / 2 * (slopes**2).sum() - shares @ fits, along_axes(descent.ravel(), trans="T")

        found = minimize(
            loss, np.zeros(len(first)), jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-7}
        )
        self.coefficients = (first + along_axes(found.x)).reshape(-1, 2)


def _hessian_cholesky(matrix: Floats, gradients: Floats, shares: Floats, ridge: float) -> Floats:
    """The Cholesky factor of the loss's curvature, as estimated by the spread of a sample of the rows' gradients."""
    rows = spread_evenly(len(matrix), HESSIAN_ROWS)
    inputs = np.column_stack([np.ones(len(rows)), matrix[rows]]) * np.sqrt(shares[rows] / shares[rows].sum())[:, None]
    outer = (inputs[:, :, None] * gradients[rows, None, :]).reshape(len(rows), -1)
    return cholesky(outer.T @ outer + ridge * np.eye(outer.shape[1]))
