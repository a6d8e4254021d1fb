"""What the `window` and `event` kinds share: a row has one label, and ordinary models learn it."""

from functools import partial

import pandas as pd
from numpy.typing import NDArray

from hitherto.kinds.base import Kind
from hitherto.metrics.measures import score
from hitherto.spec.duration import Duration
from hitherto.spec.features import Aggregate, Feature
from hitherto.spec.predict import WindowQuestion
from hitherto.time.calendar import Instants

WEEKS_OF_A_YEAR = Duration(52, "w")


class Supervised(Kind):
    def metrics(self, scored: pd.DataFrame) -> dict[str, float]:
        return score(scored, self.target, self.spec.training.top_k, self.list_column)

    def own_past(self) -> dict[str, Feature]:
        """The label's last value and last season's, for rules. The dots keep the names apart from any feature's."""
        question, window = self.spec.predict, self.spec.label_window
        past = partial(Aggregate, of=question.of, where=question.where)
        if window is None:
            season = past(agg="mean", window=Duration(31, "d"), offset=Duration(350, "d"))
            return {"label.last": past(agg="last"), "label.last_season": season}
        assert isinstance(question, WindowQuestion)
        past = partial(past, agg=question.agg, window=window.length)
        features: dict[str, Feature] = {"label.last": past(offset=self.spec.tables[question.table].delay)}
        if window.length.months and (window.gap.months or not window.gap):
            offset = Duration(12 - window.length.months - window.gap.months, "mo")
        else:
            offset = Duration(round(WEEKS_OF_A_YEAR.days - window.length.days - window.gap.days), "d")
        return features | ({"label.last_season": past(offset=offset)} if offset.count > 0 else {})

    def labelled(self, rows: pd.DataFrame, label: pd.Series, known: Instants, closed: NDArray) -> pd.DataFrame:
        """The rows' ids, with each label where it has closed."""
        label = label.astype("str") if self.target == "multiclass" else label
        ids = rows[[name for name in self.id_columns if name in rows]]
        return ids.assign(label=label.where(closed).array, label_known_at=self.calendar.stamps(known))
