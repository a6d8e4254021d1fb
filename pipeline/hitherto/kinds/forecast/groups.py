"""The groups of `predict.totals`, and their totals from the forecasts of their series."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from hitherto.features.query import QueryRows
from hitherto.kinds.forecast.kernels import Values
from hitherto.spec.forecast import ALL
from hitherto.spec.links import field_named

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast


@dataclass(frozen=True)
class Groups:
    keys: pd.DataFrame
    """A line a group: its `level`, and its value of each column that it is not summed over."""
    members: sparse.csr_array
    """A line a group, and a column a row."""

    @classmethod
    def of(cls, kind: "Forecast", rows: pd.DataFrame) -> "Groups":
        """For the rows of one point. Series that lack an attribute are a group too, so that each level adds up."""
        query, entity = QueryRows(kind.history, rows[kind.id_columns]), kind.spec.entity
        keys, members = [], []
        for level, parts in kind.question.levels.items():
            values = {
                part.rpartition(".")[2]: query.ids(part if part in entity else field_named(kind.spec, part))
                for part in parts
                if part != ALL
            }
            frame = pd.DataFrame(values, index=range(len(rows))).astype("str").assign(level=level)
            codes = frame.groupby(list(frame), dropna=False).ngroup().to_numpy()
            keys.append(frame.iloc[np.unique(codes, return_index=True)[1]])
            members.append(sparse.csr_array((np.ones(len(rows)), (codes, np.arange(len(rows))))))
        table = pd.concat(keys, ignore_index=True)
        table = table.reindex(columns=list(dict.fromkeys(["level", *entity, *table]))).astype("str")
        return cls(table, sparse.vstack(members, format="csr"))

    @property
    def names(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.keys.fillna(""))

    def sum(self, values: Values) -> Values:
        """Of the members that have a value, and NaN where none has."""
        return np.where(self.members @ np.isfinite(values) > 0, self.members @ np.nan_to_num(values), np.nan)

    def spread(self, widths: Values, correlation: float) -> Values:
        """The width of each group's band, if its members' errors were so correlated."""
        return np.sqrt((1 - correlation) * self.sum(widths**2) + correlation * self.sum(widths) ** 2)


def totals_of(kind: "Forecast", best: pd.DataFrame, bands: dict[str, Any]) -> pd.DataFrame:
    """From all of a cutoff's predictions of `best`, with their labels. `bands` is as `Reconciler.details`."""
    frames, count = [], len(kind.distances)
    for _, point in best.groupby("as_of"):
        groups = Groups.of(kind, point.iloc[::count])
        own = {
            name: point[name].to_numpy(float).reshape(-1, count) for name in ("prediction", "lower", "upper", "label")
        }
        multiples = groups.keys["level"].map(bands["multiples"]).to_numpy(float)[:, None]
        margins = multiples * groups.spread(own["upper"] - own["lower"], bands["correlation"])
        total, floor = groups.sum(own["prediction"]), np.where(groups.sum(own["lower"] < 0) > 0, -np.inf, 0)
        sums = {"prediction": total, "lower": np.maximum(total - margins, floor), "upper": total + margins}
        frame = groups.keys.merge(point[["as_of", "distance", "time"]].iloc[:count], how="cross")
        frames.append(
            frame.assign(**{name: each.ravel() for name, each in sums.items()}, label=groups.sum(own["label"]).ravel())
        )
    return pd.concat(frames, ignore_index=True).dropna(subset="prediction", ignore_index=True)
