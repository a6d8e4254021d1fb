"""What the `window` and `event` kinds share: a row has one label, and ordinary models learn it."""

import pandas as pd
from numpy.typing import NDArray

from hitherto.kinds.base import Kind
from hitherto.metrics.measures import score
from hitherto.time.calendar import Instants


class Supervised(Kind):
    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        return score(scored, self.target, self.spec.training.top_k, self.list_column)

    def labelled(self, rows: pd.DataFrame, label: pd.Series, known: Instants, closed: NDArray) -> pd.DataFrame:
        """The rows' ids, with each label where it has closed."""
        label = label.astype("str") if self.target == "multiclass" else label
        ids = rows[[name for name in self.id_columns if name in rows]]
        return ids.assign(label=label.where(closed).array, label_known_at=self.calendar.stamps(known))
