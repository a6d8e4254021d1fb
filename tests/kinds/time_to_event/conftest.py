from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

PUMPS = {
    "name": "pumps",
    "entity": "pump_id",
    "timezone": "Europe/Berlin",
    "complete_until": "2024-06-01",
    "tables": {
        "pumps": {
            "time": "installed",
            "columns": {
                "pump_id": "id",
                "installed": "date",
                "removed": "date",
                "reason": {"type": "category", "known": "removed"},
                "maker": "category",
            },
        },
        "readings": {
            "time": "date",
            "recorded": "entered",
            "columns": {"pump_id": "id", "date": "date", "entered": "date", "heat": "number", "hum": "number"},
        },
    },
    "population": {"of": "pumps", "until": "removed"},
    "predict": {"kind": "time_to_event", "of": "pumps.removed", "where": "reason == 'failed'", "horizon": "2mo"},
    "cutoffs": {"start": "2023-07", "score_from": "2024-03", "end": "2024-03", "points": "1w"},
    "features": {
        "heat": {"of": "readings.heat", "agg": "mean", "window": "10d"},
        "hum": {"of": "readings.hum", "agg": "mean", "window": "10d"},
        "maker": {"of": "pumps.maker", "agg": "last"},
    },
    "models": ["baseline", "linear", {"model": "boosted", "params": {"max_iter": 48}}],
}


@pytest.fixture(scope="session")
def pumps():
    """Synthetic pumps that heat up before they fail. Some are sold first, and some readings are entered late."""
    random, size = np.random.default_rng(0), 150
    installed = pd.Timestamp("2023-03-01") + pd.to_timedelta(random.integers(0, 400, size), "D")
    life, sold_after = random.integers(60, 200, size), random.integers(20, 900, size)
    kept = np.minimum(life, sold_after)
    ids = np.array([f"p{number}" for number in range(size)])
    pump, age = np.repeat(np.arange(size), kept), np.concatenate([np.arange(days) for days in kept])
    date = installed[pump] + pd.to_timedelta(age, "D")
    frames = {
        "pumps": pd.DataFrame(
            {
                "pump_id": ids,
                "installed": installed,
                "removed": installed + pd.to_timedelta(kept, "D"),
                "reason": np.where(life <= sold_after, "failed", "sold"),
                "maker": random.choice(["a", "b", "c"], size),
            }
        ),
        "readings": pd.DataFrame(
            {
                "pump_id": ids[pump],
                "date": date,
                "entered": date + pd.to_timedelta(random.choice([0, 0, 0, 9], len(pump)), "D"),
                "heat": np.exp((age - life[pump]) / 60) + random.normal(0, 0.4, len(pump)),
                "hum": random.normal(size=len(pump)),
            }
        ),
    }
    return lambda **changes: (deepcopy(PUMPS) | changes, frames)
