"""A synthetic staff list that is overwritten in place, and its true history as revisions."""

import numpy as np
import pandas as pd

import hitherto

DAYS = pd.date_range("2024-02-29", "2024-07-31", freq="ME")
COLUMNS = {"id": "id", "hired": "date", "left": "date", "grade": "number"}
SPEC = {
    "name": "staff",
    "entity": "id",
    "population": {"of": "staff", "until": "left"},
    "predict": {"kind": "window", "of": "staff.left", "horizon": "1mo"},
    "cutoffs": {"start": "2024-03", "score_from": "2024-06"},
    "features": {"grade": {"of": "staff.grade", "agg": "last"}},
    "models": ["baseline", "linear"],
}


def export(day, count=600):
    """The list at the end of a day. Grades rise with time, so a later export would give away who stayed."""
    random = np.random.default_rng(0)
    hired = pd.Timestamp("2023-10-01") + pd.to_timedelta(np.arange(count) % 330, "D")
    left = hired + pd.to_timedelta(random.geometric(1 / 250, count), "D")
    served = (np.minimum(left, day.to_datetime64()) - hired).days
    rows = pd.DataFrame({"id": [f"w{number:03}" for number in range(count)], "hired": hired})
    return rows.assign(left=left.where(left <= day), grade=served // random.integers(40, 90, count))[hired <= day]


def revisions(first_at_once):
    """The project whose source records each export's rows. The first may count from each row's own time."""
    exports = [export(day).assign(entered=day) for day in DAYS]
    if first_at_once:
        exports[0]["entered"] = exports[0]["hired"]
    table = {"time": "hired", "recorded": "entered", "key": "id", "columns": COLUMNS | {"entered": "date"}}
    return hitherto.load(SPEC | {"tables": {"staff": table}}, tables={"staff": pd.concat(exports)})


def predictions(project, out=None):
    return project.backtest(out).predictions.drop(columns="cutoff")
