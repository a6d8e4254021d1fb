"""All that `act` adds to a project's results."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from hitherto.results.effect import Effect
from hitherto.results.worth import Worth


@dataclass(frozen=True)
class Decisions:
    actions: pd.DataFrame
    """The latest list, as in `actions.csv`."""
    previous: pd.DataFrame
    """The ids of the rows that were listed at the point before. Empty where there is none, or rows are events."""
    unvalued: int
    """How many of the latest rows could not be listed, because their value or cost is missing."""
    worth: Worth
    outcomes: pd.DataFrame
    """The rows that were issued as actions, and whose `label` has closed since."""
    effect: Effect | None

    def summary(self) -> dict[str, Any]:
        control = int(self.actions["control"].sum())
        return {
            "rows": len(self.actions) - control,
            "control_rows": control,
            "expected_gain": self.actions.loc[~self.actions["control"], "gain"].sum(),
            "worth": self.worth.by_cutoff,
            "lead": self.worth.lead,
            "curve": self.worth.curve,
            "effect": self.effect,
        }
