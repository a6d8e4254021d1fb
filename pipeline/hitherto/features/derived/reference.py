"""A user's static table of areas, points or dates."""

from dataclasses import dataclass

import pandas as pd

from hitherto.expr.evaluate import matches
from hitherto.history import History
from hitherto.time.calendar import ALWAYS


@dataclass(frozen=True)
class Reference:
    name: str
    column: str | None
    frame: pd.DataFrame

    @classmethod
    def read(cls, path: str, history: History) -> "Reference":
        """What the table has always shown, which is all that a row at any instant may use."""
        name, _, column = path.partition(".")
        table = history.tables[name]
        frame = table.visible(ALWAYS + 1)
        if table.spec.where:
            frame = frame[matches(table.spec.where, frame.__getitem__, len(frame), history.calendar)]
        secret = [label for label, declared in table.spec.columns.items() if declared.sensitive]
        return cls(name, column or None, frame.drop(columns=secret, errors="ignore").reset_index(drop=True))

    @property
    def values(self) -> pd.Series:
        return self.frame[self.column]
