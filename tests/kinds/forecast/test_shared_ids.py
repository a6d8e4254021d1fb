"""A forecast reads the tables that are about a series' region, and not about the series."""

import numpy as np
import pandas as pd

import hitherto
from hitherto.kinds.forecast.local import covariates

REGIONS = {"north": "a", "south": "b"}


def test_each_store_gets_the_plans_and_the_weather_of_its_own_region():
    chance, days = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-06-10")
    regions = pd.DataFrame({"region": np.repeat(list(REGIONS), len(days)), "day": np.tile(days, 2)})
    regions = regions.assign(advert=chance.integers(0, 2, len(regions)), rain=chance.random(len(regions)))
    units = 50 + 40 * regions["advert"] + chance.normal(size=len(regions))
    sales = regions.assign(store=regions["region"].map(REGIONS), units=units).query("day < '2024-06-01'")
    daily = {"region": "id", "day": "date"}
    spec = {
        "name": "stores",
        "entity": "store",
        "tables": {
            "sales": {"time": "day", "period": "1d", "columns": {"store": "id", "day": "date", "units": "number"}},
            "stores": {"static": True, "columns": {"store": "id", "region": "id"}},
            "adverts": {"time": "day", "ahead": "7d", "columns": daily | {"advert": "flag"}},
            "weather": {"time": "day", "columns": daily | {"rain": "number"}},
        },
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 2]},
        "cutoffs": {"score_from": "2024-05", "end": "2024-05"},
    }
    stores = pd.DataFrame({"store": REGIONS.values(), "region": REGIONS.keys()})
    project = hitherto.load(spec, {"sales": sales, "stores": stores, "adverts": regions, "weather": regions})

    rain = project.features(stores.assign(as_of=pd.Timestamp("2024-05-02")))["weather_rain_last"]
    assert rain.tolist() == regions["rain"][regions["day"] == "2024-05-01"].tolist()

    kind = project.kind
    rows = kind.rows_at([pd.Timestamp("2024-05-02", tz="UTC")])
    planned = covariates(kind, rows, np.ones((2, 1), bool), 5)[:, 1:]
    adverts = regions["advert"][regions["day"].between("2024-05-02", "2024-05-06")].to_numpy().reshape(2, 5)
    assert (adverts[0] != adverts[1]).any()
    np.testing.assert_array_equal(planned[:, :, -1], adverts)
