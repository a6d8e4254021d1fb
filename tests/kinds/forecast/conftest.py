import pandas as pd
import pytest

import hitherto


@pytest.fixture(scope="session")
def forecast():
    """Fits at one instant without a store, and gives the forecasts of `best` there, with their labels and notes."""

    def forecast(sales, at, predict=(), others=(), **spec):
        has_hours = (sales["time"].dt.hour > 0).any()
        columns = {"shop": "id", "time": "timestamp" if has_hours else "date", "units": "number"}
        tables = {"sales": ({"time": "time", "columns": columns}, sales)} | dict(others)
        spec = {
            "name": "shops",
            "entity": "shop",
            "tables": {name: table for name, (table, _) in tables.items()},
            "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 7]} | dict(predict),
            "cutoffs": {"score_from": at[:7]},
        } | spec
        kind = hitherto.load(spec, tables={name: frame for name, (_, frame) in tables.items()}).kind
        at = kind.calendar.stamp(kind.calendar.instant(at))
        rows = pd.concat([kind.rows(cutoff) for cutoff in kind.cutoffs if cutoff <= at], ignore_index=True)
        fitted = kind.fit(kind.with_features(rows[rows["as_of"] < at]), at)
        features = kind.with_features(kind.rows_at([at]))
        best = fitted.predict(kind, features).query("model == 'best'").reset_index(drop=True)
        return best.assign(label=kind.labels(features)["label"].to_numpy()), kind.notes(fitted, features)

    return forecast
