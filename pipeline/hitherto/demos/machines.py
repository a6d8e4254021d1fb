"""Synthetic machines. Hard work shortens life, wear shows as vibration and heat, and some are sold before they fail."""

import numpy as np
import pandas as pd

from hitherto.demos.making import END, days, ids, scaled, unless_future

START = np.datetime64("2020-01-01")


def tables(random: np.random.Generator, scale: float) -> dict[str, pd.DataFrame]:
    count = scaled(900, scale, 60)
    installed = START + days(np.sort(random.integers(0, (END - START).astype(int) - 14, count)))
    model = random.choice(3, count)
    load = random.uniform(0.4, 1, count)
    life = 30 + (np.array([380, 460, 560])[model] * (1.6 - load) * random.weibull(3, count)).astype(int)
    sold_after = 30 + random.exponential(3000, count).astype(int)
    removed = installed + days(np.minimum(life, sold_after))

    weeks = np.arange(0, life.max(), 7)
    machine, week = np.nonzero(installed[:, None] + days(weeks) < np.minimum(removed, END)[:, None])
    wear = np.exp((weeks[week] - life[machine]) / (0.18 * life[machine] + 20))
    noise = random.normal(0, 1, (3, len(machine)))

    machine_id = ids("M", np.arange(count))
    machines = {
        "machine_id": machine_id,
        "model": np.array(["compact", "standard", "heavy duty"])[model],
        "installed": installed,
        "removed": unless_future(removed),
        "cause": np.where(removed < END, np.where(life <= sold_after, "failure", "sold"), ""),
    }
    readings = {
        "machine_id": machine_id[machine],
        "date": installed[machine] + days(weeks[week]),
        "load": (load[machine] + 0.05 * noise[0]).round(2),
        "vibration": (random.normal(2, 0.3, count)[machine] + 2.5 * wear + 0.35 * noise[1]).round(2),
        "temperature": (50 + 15 * load[machine] + 9 * wear + 2.5 * noise[2]).round(1),
    }
    return {
        "machines": pd.DataFrame(machines).replace("", None),
        "readings": pd.DataFrame(readings).sort_values("date", kind="stable"),
    }
