"""Small operations on frames that several stages share."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

ColumnType = Literal["number", "category", "text", "date"]


def type_of(dtype: Any) -> ColumnType:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    if pd.api.types.is_datetime64_any_dtype(dtype):
        return "date"
    return "number" if pd.api.types.is_numeric_dtype(dtype) else "text"


def distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """Each row's position among the column's own values, as text in order of appearance. Missing is -1."""
    codes, values = pd.factorize(column.array)
    return codes, pd.Index(np.asarray(values) if isinstance(values, pd.Categorical) else values).astype("str")


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames one under another. Categoricals stay so, though each frame has categories of its own."""
    filled = [frame for frame in frames if len(frame)] or list(frames[:1])
    categorical = [name for name, dtype in filled[0].dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    stacked = pd.concat([frame.drop(columns=categorical) for frame in filled], ignore_index=True)
    for name in categorical:
        joined = union_categoricals([_of_text(frame[name]) for frame in filled], sort_categories=True)
        stacked.insert(filled[0].columns.get_loc(name), name, joined.remove_unused_categories())
    return stacked


def _of_text(values: pd.Series) -> pd.Categorical:
    categorical = pd.Categorical(values)
    return categorical.rename_categories(categorical.categories.astype("str"))


def beside(rows: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """The rows with more columns, by position and without a copy. A new column replaces its namesake."""
    arrays = {name: frame[name].array for frame in (rows, columns) for name in frame}
    return pd.DataFrame(arrays, index=rows.index, copy=False)
