"""Features that users write in Python. The function is handed only what was visible."""

import numpy as np
import pandas as pd

from hitherto.errors import InputError
from hitherto.features.index import StreamKey, column_of, pick, stream_of
from hitherto.features.query import QueryRows
from hitherto.plugins import import_named
from hitherto.spec.features import Function
from hitherto.spec.shown import is_withheld
from hitherto.time.calendar import ALWAYS, Instants


def call_function(query: QueryRows, feature: Function) -> tuple[pd.Series, list[Instants]]:
    """One call for each distinct `as_of`, with the table as it stood and the rows of that instant."""
    history, function = query.history, import_named(feature.python, query.spec.folder)
    table, stream = history.tables[feature.of], stream_of(history, StreamKey(feature.of, (), once_shown=True))
    names = [name for name in table.spec.columns if not is_withheld(query.spec, feature.of, name)]
    ids = {part: pd.Series(query.ids(part)).astype("str") for part in query.spec.entity}
    asking = pd.DataFrame(ids | {"as_of": query.calendar.stamps(query.as_of)})

    answers, latest = [], np.full(len(query), ALWAYS)
    for instant, rows in asking.groupby(query.as_of):
        places = stream.visible(instant)
        shown = stream.rows[places]
        visible, latest[rows.index] = {}, stream.known[places].max(initial=ALWAYS)
        for name in names:
            revealed = table.revealed.get(name, table.known)[shown]
            column = pick(column_of(history, feature.of, name), np.where(revealed < instant, shown, -1))
            visible[name] = column.astype("str") if isinstance(column.dtype, pd.CategoricalDtype) else column
            latest[rows.index] = revealed[revealed < instant].max(initial=latest[rows.index[0]])
        answer = pd.Series(function(pd.DataFrame(visible), rows.reset_index(drop=True)))
        if len(answer) != len(rows):
            raise InputError(f"{feature.python} returned {len(answer)} values for {len(rows)} rows. Return one a row.")
        answers.append(answer.set_axis(rows.index))
    values = pd.concat(answers).sort_index().infer_objects() if answers else pd.Series(dtype=np.float64)
    is_number = pd.api.types.is_numeric_dtype(values) or values.isna().all()
    return values.astype(np.float64) if is_number else values.astype("str").astype("category"), [latest]
