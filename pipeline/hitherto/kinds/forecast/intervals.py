"""Split conformal quantiles: a forecast plus the errors that its model made on rows that it had not trained on."""

from dataclasses import dataclass

import numpy as np

from hitherto.kinds.forecast.kernels import Integers, Values

BAND = {"lower": 0.1, "upper": 0.9}
ENOUGH_ERRORS = 200
FEWEST_POINTS = 10


def quantile_columns(quantiles: list[float]) -> dict[str, float]:
    """The band's two columns and one for each chosen quantile, such as `p95` and `p2_5`, with their levels."""
    return BAND | {f"p{100 * level:g}".replace(".", "_"): level for level in sorted(quantiles)}


@dataclass(frozen=True)
class Margins:
    """What to add to a treated forecast: for each column, one figure a distance from 0 on."""

    by_column: dict[str, Values]

    @classmethod
    def of(
        cls, errors: Values, distances: Integers, points: int, furthest: int, columns: dict[str, float]
    ) -> "Margins":
        """A distance with few errors borrows its neighbours'. Beyond the last with any, they grow as a random walk."""
        levels = np.array(list(columns.values()))
        # The conformal allowance for a finite sample, (n + 1) / n. Series err together, so n counts points, not rows.
        ranks = np.clip(0.5 + (levels - 0.5) * (1 + 1 / max(points, FEWEST_POINTS)), levels / 2, (1 + levels) / 2)
        counts = np.bincount(distances)
        tested = np.flatnonzero(counts)
        margins = np.zeros((furthest + 1, len(levels)))
        for distance in range(1, furthest + 1):
            nearest = tested[np.argsort(np.abs(tested - distance), kind="stable")]
            pooled = nearest[: np.searchsorted(np.cumsum(counts[nearest]), ENOUGH_ERRORS) + 1]
            found = np.quantile(errors[np.isin(distances, pooled)], ranks)
            margins[distance] = found * np.sqrt(max(distance / tested[-1], 1))
        # Even a biased model's band holds its own forecast.
        margins = np.where(levels <= BAND["lower"], np.minimum(margins, 0), margins)
        margins = np.where(levels >= BAND["upper"], np.maximum(margins, 0), margins)
        return cls(dict(zip(columns, margins.T, strict=True)))
