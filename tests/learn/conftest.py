import numpy as np
import pandas as pd
import pytest

import hitherto

LABEL_TYPES = {"binary": "flag", "multiclass": "category", "number": "number"}


class Visits:
    """Synthetic events whose outcome, known ten days later, follows from `signal` and `team` and not from `noise`."""

    cutoff = pd.Timestamp("2023-07-01", tz="UTC")

    def __init__(self, target="binary", rows=1500, threshold=1.0, **sections):
        random = np.random.default_rng(0)
        day = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.sort(random.integers(0, 730, rows)), "D")
        signal, team = random.normal(size=rows), random.choice(["a", "b", "c"], rows)
        level = 1.5 * signal + (team == "c") + random.logistic(0, 0.5, rows)
        outcome = {
            "binary": level > threshold,
            "multiclass": np.array(["low", "middle", "high"])[np.digitize(level, [-0.5, 1])],
            "number": level,
        }[target]
        self.frame = pd.DataFrame(
            {"id": random.integers(0, 200, rows).astype(str), "day": day, "closed": day + pd.Timedelta(days=10)}
            | {"signal": signal, "noise": random.normal(size=rows), "team": team, "outcome": outcome}
        )
        columns = {"id": "id", "day": "date", "closed": "date", "signal": "number", "noise": "number"}
        columns |= {"team": "category", "outcome": {"type": LABEL_TYPES[target], "known": "closed"}}
        self.spec = {
            "name": "visits",
            "entity": "id",
            "tables": {"visits": {"source": "visits.csv", "time": "day", "columns": columns}},
            "predict": {"kind": "event", "of": "visits.outcome", "given": ["signal", "noise", "team"]}
            | sections.pop("predict", {}),
            "cutoffs": {"start": "2022-01", "score_from": "2023-07"} | sections.pop("cutoffs", {}),
            "auto_features": False,
        } | sections

    def load(self):
        self.kind = hitherto.load(self.spec, tables={"visits": self.frame}).kind
        self.features = self.kind.with_features(pd.concat(map(self.kind.rows, self.kind.cutoffs), ignore_index=True))
        self.later = self.features[self.features["as_of"] >= self.cutoff]
        return self

    def fit(self, cutoff=cutoff):
        self.load()
        self.fitted = self.kind.fit(self.features[self.features["as_of"] < cutoff], cutoff)
        return self

    def scored(self, model="best"):
        predictions = self.fitted.predict(self.kind, self.later).query("model == @model")
        return predictions.assign(label=self.kind.labels(self.later)["label"].array).dropna(subset="label")


@pytest.fixture(scope="session")
def visits():
    return Visits
