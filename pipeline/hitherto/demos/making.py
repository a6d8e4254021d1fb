"""What the demos share. Their data ends on the last day of 2024."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

END = np.datetime64("2025-01-01")
NO_DATE = np.datetime64("NaT", "D")


def ids(prefix: str, numbers: NDArray) -> NDArray:
    return np.array([f"{prefix}{number:04d}" for number in range(1, numbers.max(initial=0) + 2)])[numbers]


def days(counts: Any) -> NDArray:
    return np.asarray(counts).astype("timedelta64[D]")


def unless_future(dates: NDArray) -> NDArray:
    return np.where(dates < END, dates, NO_DATE)


def scaled(count: int, scale: float, least: int = 1) -> int:
    return max(least, round(count * scale))
