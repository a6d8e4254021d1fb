"""The `predict` section of a time-to-event problem."""

from typing import Literal

from hitherto.spec.predict import ForwardQuestion


class TimeToEventQuestion(ForwardQuestion):
    kind: Literal["time_to_event"]
