"""The `predict` section of a time-to-event problem."""

from typing import Literal

from hitherto.spec.question import ForwardQuestion


class TimeToEventQuestion(ForwardQuestion):
    kind: Literal["time_to_event"]

    def in_words(self, entity: list[str]) -> str:
        return f"Predicts, {self._each(entity)}, the days until the next {self._outcome}."
