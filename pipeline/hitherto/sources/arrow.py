"""Arrow's columns as pandas', for Parquet files and for the frames of Polars and Arrow."""

import pandas as pd
import pyarrow as pa

from hitherto.sources.options import ReadOptions


def to_series(values: pa.ChunkedArray, name: str, label: str, options: ReadOptions) -> pd.Series:
    if pa.types.is_dictionary(values.type) and values.type.value_type in (pa.binary(), pa.large_binary()):
        values = values.cast(values.type.value_type)
    # In NumPy's types, an integer with gaps would lose digits, and a date would become a time at midnight.
    keep_arrow = pa.types.is_date(values.type) or (pa.types.is_integer(values.type) and values.null_count > 0)
    column = values.to_pandas(types_mapper=pd.ArrowDtype if keep_arrow else None).rename(None)
    return options.typed(name, column, label) if column.dtype == object else column
