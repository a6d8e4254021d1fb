"""The peer of `hitherto run`: Featuretools feeding LightGBM and a linear model, a fit for each monthly cutoff.

python featuretools_backtest.py DATA police|cdnow PREDICTIONS.csv
"""

import sys
import warnings
from pathlib import Path

import featuretools as ft
import lightgbm
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HORIZON = pd.DateOffset(months=3)
LAST_INSTANT = pd.Timedelta(days=1, microseconds=-1)
PRIMITIVES = ["count", "sum", "mean", "min", "max", "std", "num_unique", "last", "time_since_first", "time_since_last"]


def police(data):
    officers = pd.read_csv(data / "officers.csv.gz", parse_dates=["hired", "left"]).rename(columns={"officer_id": "id"})
    units = pd.read_csv(data / "units.csv.gz", parse_dates=["started"], dtype={"unit": "category"})
    pay = pd.read_csv(data / "pay.csv.gz", parse_dates=["year"], dtype={"rank": "category"})
    children = {
        "units": units.assign(at=units.pop("started") + LAST_INSTANT).rename(columns={"officer_id": "id"}),
        "pay": pay.assign(at=pay.pop("year") + pd.offsets.YearEnd() + LAST_INSTANT).rename(
            columns={"officer_id": "id"}
        ),
        "hires": officers[["id"]].assign(at=officers["hired"] + LAST_INSTANT),
    }

    def rows(cutoff):
        serving = officers[(officers["hired"] < cutoff) & ~(officers["left"] < cutoff)]
        return serving[["id"]].assign(time=cutoff, label=serving["left"] < cutoff + HORIZON)

    snapshots = pd.concat(map(rows, pd.date_range("2012-01", "2015-12", freq="MS")))
    return officers[["id", "born"]], children, snapshots, "2015-01", ["365 days", "1095 days"]


def cdnow(data):
    orders = pd.read_csv(data / "orders.csv.gz", parse_dates=["date"]).rename(columns={"customer_id": "id"})
    orders["at"] = orders.pop("date") + LAST_INSTANT

    def rows(cutoff):
        customers = orders.loc[orders["at"] < cutoff, ["id"]].drop_duplicates()
        buyers = orders.loc[orders["at"].between(cutoff, cutoff + HORIZON), "id"]
        return customers.assign(time=cutoff, label=customers["id"].isin(buyers))

    snapshots = pd.concat(map(rows, pd.date_range("1997-04", "1998-04", freq="MS")))
    return (
        orders[["id"]].drop_duplicates(),
        {"orders": orders},
        snapshots,
        "1997-10",
        ["30 days", "90 days", "365 days"],
    )


def features(entities, children, snapshots, windows):
    tables = ft.EntitySet()
    tables.add_dataframe(entities.copy(), "entities", index="id")
    for name, child in children.items():
        tables.add_dataframe(child.copy(), name, index=f"{name}_row", make_index=True, time_index="at")
        tables.add_relationship("entities", "id", name, "id")
    tables.add_last_time_indexes()
    parts = []
    for window in (None, *windows):
        matrix, _ = ft.dfs(
            entityset=tables,
            target_dataframe_name="entities",
            cutoff_time=snapshots[["id", "time"]],
            agg_primitives=PRIMITIVES,
            trans_primitives=[],
            training_window=window,
            cutoff_time_in_index=True,
            max_depth=1,
        )
        matrix = matrix.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
        parts.append(matrix.astype(float).reindex(pd.MultiIndex.from_frame(snapshots[["id", "time"]])))
    return pd.concat(parts, axis=1).to_numpy()


def main(data, name, out):
    entities, children, snapshots, score_from, windows = {"police": police, "cdnow": cdnow}[name](Path(data) / name)
    matrix, time, predictions = features(entities, children, snapshots, windows), snapshots["time"], []
    models = {
        "lightgbm": lightgbm.LGBMClassifier(n_estimators=200, learning_rate=0.03, min_child_samples=100, verbose=-1),
        "linear": make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression()),
    }
    for cutoff in time[time >= score_from].unique():
        train = ((time + HORIZON <= cutoff) & (time >= cutoff - pd.DateOffset(months=36))).to_numpy()
        now = (time == cutoff).to_numpy()
        for title, model in models.items():
            chances = model.fit(matrix[train], snapshots["label"][train]).predict_proba(matrix[now])[:, 1]
            predictions.append(snapshots[now].assign(model=title, prediction=chances))
    pd.concat(predictions).to_csv(out, index=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
