"""The check for values that were filled in or overwritten after their row's time, which no timestamp can show."""

import pandas as pd

from hitherto.checks.near_perfect import near_perfect_columns
from hitherto.checks.traces import findings
from hitherto.kinds.base import Kind
from hitherto.verdict import Verdict

CHECK = "overwritten_columns"


def overwritten_columns(kind: Kind, training_features: pd.DataFrame, cutoff: pd.Timestamp) -> Verdict:
    messages = {each.name: each.message for each in kind.history.once(CHECK, lambda: findings(kind.history))}
    if not messages:
        messages = {str(field): message for field, message in near_perfect_columns(kind, training_features, cutoff)}
    if not messages:
        return Verdict(CHECK, True, "No column or list follows what happened later, or gives the label away by itself.")
    return Verdict(CHECK, False, "\n".join(messages.values()), evidence={"columns": list(messages)})
