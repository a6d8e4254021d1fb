"""Synthetic daily sales, with a weekly and a yearly season, growth, late openings and planned discounts."""

import numpy as np
import pandas as pd

from hitherto.demos.making import END, days, ids, scaled

START = np.datetime64("2022-07-01")
PLANNED_DAYS = 28


def tables(random: np.random.Generator, scale: float) -> dict[str, pd.DataFrame]:
    stores = scaled(24, scale, 3)
    dates = np.arange(START, END + days(PLANNED_DAYS))
    day = np.arange(len(dates))
    in_town = random.random(stores) < 0.5
    opens = np.where(np.arange(stores) % 6 == 5, random.integers(60, 400, stores), 0)

    weeks = (stores, len(dates) // 7 + 1)
    discount = random.choice([0, 0.1, 0.2, 0.3], weeks, p=[0.82, 0.07, 0.07, 0.04])[:, day // 7]
    weekday = pd.DatetimeIndex(dates).day_of_week.to_numpy()
    week = np.array([[-0.2, -0.2, -0.15, -0.05, 0.15, 0.4, 0.1], [0.05, 0.05, 0.1, 0.1, 0.2, -0.05, -0.45]])
    level = random.normal(5, 0.4, (stores, 1)) + random.normal(0.0001, 0.004, (stores, len(dates))).cumsum(axis=1)
    season = week[in_town.astype(int)][:, weekday] + 0.12 * np.cos((day - 165) * 2 * np.pi / 365.25)
    units = random.poisson(np.exp(level + season + 2 * discount + random.normal(0, 0.05, discount.shape)))

    store = ids("S", np.arange(stores))
    which, when = np.nonzero(day >= opens[:, None])
    rows = pd.DataFrame({"store": store[which], "date": dates[when]})
    return {
        "stores": pd.DataFrame({"store": store, "site": np.where(in_town, "town centre", "retail park")}),
        "sales": rows.assign(units=units[which, when])[dates[when] < END],
        "promotions": rows.assign(discount=discount[which, when]),
    }
