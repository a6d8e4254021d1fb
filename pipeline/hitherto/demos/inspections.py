"""Synthetic inspections. Hygiene wanders and slips between visits, inspectors differ, and summers are worse."""

import numpy as np
import pandas as pd

from hitherto.demos.making import END, days, ids, scaled

START = np.datetime64("2019-01-01")
MAX_VISITS = 24


def tables(random: np.random.Generator, scale: float) -> dict[str, pd.DataFrame]:
    count = scaled(900, scale, 30)
    shape = (count, MAX_VISITS)
    opened = START + days(random.integers(-3000, 1800, count))
    service = random.choice(3, count, p=[0.5, 0.35, 0.15])
    gap = random.integers(70, 220, shape)
    date = np.maximum(opened, START - days(70))[:, None] + days(gap.cumsum(axis=1))
    inspector = random.integers(0, 14, shape)
    complaint = random.random(shape) < 0.1

    hygiene = random.normal(0, 1.8, (count, 1)) + random.normal(0, 0.55, shape).cumsum(axis=1)
    summer = np.cos(((date - date.astype("datetime64[Y]")).astype(int) - 200) * 2 * np.pi / 365)
    effects = np.array([-0.8, 0, 1.2])[service, None] + random.normal(0, 1.2, 14)[inspector] - 2.5 * complaint
    score = 91 + hygiene + effects - 0.012 * (gap - 145) - 0.6 * summer + random.normal(0, 1.5, shape)

    restaurant = ids("R", np.arange(count))
    services = np.array(["full service", "fast food", "cafe"])
    done = date < END
    inspections = {
        "restaurant_id": restaurant[np.nonzero(done)[0]],
        "date": date[done],
        "type": np.where(complaint, "complaint", "routine")[done],
        "inspector": ids("I", inspector[done]),
        "score": np.minimum(np.round(score[done] * 2) / 2, 100),
    }
    return {
        "restaurants": pd.DataFrame({"restaurant_id": restaurant, "opened": opened, "service": services[service]}),
        "inspections": pd.DataFrame(inspections).sort_values("date", kind="stable"),
    }
