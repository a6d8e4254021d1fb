"""A second peer of a forecast: mlforecast with an untuned LightGBM on lags, from the data before 2018.

python mlforecast_lightgbm.py DATA tourism|m4_hourly PREDICTIONS.csv
"""

import sys
from pathlib import Path

import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from mlforecast.target_transforms import Differences, LocalStandardScaler

data, name, out = sys.argv[1:]
frequency, season, horizon, part, lags = {
    "tourism": ("MS", 12, 24, "month", [*range(1, 13), 24]),
    "m4_hourly": ("h", 24, 48, "hour", [*range(1, 25), 48, 168]),
}[name]
series = pd.read_csv(Path(data) / name / "series.csv.gz", parse_dates=[1]).set_axis(["unique_id", "ds", "y"], axis=1)
model = MLForecast(
    {"prediction": LGBMRegressor(verbose=-1)},
    freq=frequency,
    lags=lags,
    lag_transforms={1: [RollingMean(season)]},
    date_features=[part],
    target_transforms=[Differences([season]), LocalStandardScaler()],
)
forecasts = model.fit(series[series["ds"] < "2018-01-01"]).predict(horizon)
forecasts.merge(series).rename(columns={"unique_id": "series_id", "y": "label"}).to_csv(out, index=False)
