"""Small operations on frames that several stages share."""

from collections.abc import Sequence

import pandas as pd


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames one under another. Categoricals stay so, though each frame has categories of its own."""
    filled = [frame for frame in frames if len(frame)] or list(frames[:1])
    stacked = pd.concat(filled, ignore_index=True)
    categorical = [name for name, dtype in filled[0].dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return stacked.assign(**{name: stacked[name].astype("str").astype("category") for name in categorical})


def beside(rows: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """The rows with more columns, by position and without a copy. A new column replaces its namesake."""
    arrays = {name: frame[name].array for frame in (rows, columns) for name in frame}
    return pd.DataFrame(arrays, index=rows.index, copy=False)
