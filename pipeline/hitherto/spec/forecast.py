"""The `predict` section of a forecast."""

from typing import Literal

from hitherto.spec.predict import Question


class ForecastQuestion(Question):
    kind: Literal["forecast"]
    distances: tuple[int, int]
    """An inclusive range of periods. Distance 1 is the period that starts at `as_of`."""
