"""The peer of a forecast: statsforecast's AutoETS on the Tourism series, from the data before 2018.

python autoets.py DATA tourism PREDICTIONS.csv
"""

import sys
from pathlib import Path

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

data, name, out = sys.argv[1:]
series = pd.read_csv(Path(data) / name / "series.csv.gz", parse_dates=["month"]).set_axis(
    ["unique_id", "ds", "y"], axis=1
)
forecasts = StatsForecast([AutoETS(season_length=12)], freq="MS").forecast(df=series[series["ds"] < "2018-01-01"], h=24)
names = {"unique_id": "series_id", "AutoETS": "prediction", "y": "label"}
forecasts.merge(series).rename(columns=names).to_csv(out, index=False)
