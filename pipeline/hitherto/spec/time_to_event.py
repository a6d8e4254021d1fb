"""The `predict` section of a time-to-event problem."""

from typing import Literal

from hitherto.spec.question import ForwardQuestion


class TimeToEventQuestion(ForwardQuestion):
    kind: Literal["time_to_event"]
    """Predicts how long it will be until the next outcome."""
    competing_exits: bool = True
    """Leaving in another way rules the event out. False predicts it as if nobody did."""

    def in_words(self, entity: list[str]) -> str:
        return f"Predicts, {self._each(entity)}, the days until the next {self._outcome}."
