"""How often coverage stops clean data or takes labels from it, and how often it finds a planted hole.

    python benchmarks/coverage_alarms.py [SHARED]

SHARED is the folder that holds the public data/ and specs/. Without it, only the synthetic feeds are tried.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import hitherto
from hitherto.checks.label_feed import feed_verdict
from hitherto.history import History
from hitherto.time.calendar import DAY, Calendar
from hitherto.time.feed import Feed

DAYS = pd.date_range("2021-01-01", "2024-12-31")
WEEKDAYS = DAYS.day_of_week < 5
EXPORTS = pd.date_range("2022-04-01", "2025-01-01", freq="3MS")
SEEDS = range(8)
RATES = {
    "weekdays and holidays": lambda random: 10 * WEEKDAYS * (random.random(len(DAYS)) > 0.03),
    "summer closures": lambda random: 8 * WEEKDAYS * ~DAYS.month.isin([7, 8]),
    "fast growth": lambda random: np.geomspace(0.1, 50, len(DAYS)),
    "one a month": lambda random: np.full(len(DAYS), 1 / 30),
    "a slump to 20%": lambda random: np.where((DAYS >= "2023-03") & (DAYS < "2023-06"), 1, 5),
    "month ends": lambda random: 30 * DAYS.is_month_end,
    "waves": lambda random: random.gamma(1, 2, 49).repeat(30)[: len(DAYS)],
}
TABLE = {"time": "day", "columns": {"id": "id", "day": "date"}}
SPEC = {
    "name": "feeds",
    "entity": "id",
    "tables": {"outcomes": TABLE, "visits": TABLE},
    "predict": {"kind": "window", "of": "outcomes", "horizon": "1mo"},
}


def kind_of(outcomes, exported, **top):
    visits = DAYS.repeat(2)
    frames = {"outcomes": outcomes[outcomes < exported], "visits": visits[visits < exported]}
    return hitherto.load(SPEC | top, {name: pd.DataFrame({"id": 1, "day": days}) for name, days in frames.items()}).kind


def is_blocked(kind):
    """Whether a label that closes at `complete_until` would fail `label_feed`."""
    label = pd.DataFrame({"as_of": [kind.history.complete_until], "label_known_at": [kind.history.complete_until]})
    return not feed_verdict(kind, label).passed


def uncovered(kind):
    """For each cutoff whose label window has closed, whether coverage takes that window's labels away."""
    first = min(table.known.min() for table in kind.history.tables.values() if not table.spec.static)
    cutoffs = [cutoff for cutoff in kind.cutoffs if cutoff > kind.calendar.stamp(first)]
    windows = [kind.label_window(cutoff) for cutoff in cutoffs] if kind.spec.label_window else []
    closed = [window for window in windows if window[1] <= kind.history.complete_until]
    starts, ends = (kind.calendar.instants([window[side] for window in closed]) for side in (0, 1))
    return ~kind.coverage(None).covers(starts, ends)


def synthetic():
    print(f"{'feed':24}{'runs':>6}{'blocked':>9}{'labels lost':>13}{'a missing month found':>23}")
    for name, rates in RATES.items():
        blocked, lost, found = [], [], []
        for seed in SEEDS:
            random = np.random.default_rng(seed)
            outcomes = DAYS.repeat(random.poisson(rates(random)))
            for exported in EXPORTS:
                kind = kind_of(outcomes, exported, complete_until=exported.date())
                blocked.append(is_blocked(kind))
                lost.extend(uncovered(kind))
            holed = outcomes[(outcomes < "2024-04") | (outcomes >= "2024-05")]
            april = kind.rows(kind.calendar.cutoff("2024-04"))
            found.append(kind_of(holed, exported).labels(april)["label"].isna().all())
        print(f"{name:24}{len(blocked):6}{np.mean(blocked):9.1%}{np.mean(lost):13.2%}{np.mean(found):23.0%}")


def takes_for_notice(seed, hires, hiring_until, notices):
    """Whether an export of staff from 30 June 2024 is taken to hold leaving dates that were entered in advance."""
    random, days = np.random.default_rng(seed), pd.date_range("2022-01-01", hiring_until)
    hired = pd.Series(random.choice(days, hires))
    left = hired + pd.to_timedelta(random.geometric(1 / 500, hires), "D")
    entered = left - pd.to_timedelta(random.choice(notices, hires), "D")
    staff = pd.DataFrame({"id": range(hires), "day": hired, "left": left.where(entered < "2024-07")})
    spec = SPEC | {
        "tables": {"staff": TABLE | {"columns": TABLE["columns"] | {"left": "date"}}},
        "population": {"of": "staff", "until": "left"},
        "predict": SPEC["predict"] | {"of": "staff.left"},
    }
    return hitherto.load(spec, {"staff": staff}).history.completeness.labels.is_inferred


def notice():
    exports = {
        "30, 60 or 90 days' notice": ("2024-06-30", [30, 60, 90]),
        "no notice": ("2024-06-30", [0]),
        "no hire for three months": ("2024-03-31", [0]),
    }
    print(f"\n{'taken for notice':28}{'200 hires':>12}{'600 hires':>12}")
    for name, export in exports.items():
        shares = [np.mean([takes_for_notice(seed, hires, *export) for seed in range(100)]) for hires in (200, 600)]
        print(f"{name:28}{shares[0]:12.0%}{shares[1]:12.0%}")


def public(shared):
    """Each spec as it is, and as a run at each of its cutoffs would have found it."""
    print(f"\n{'spec':18}{'complete_until':16}{'waits':>9}{'blocked':>9}{'blocked earlier':>20}{'cutoffs lost':>14}")
    for path in sorted((shared / "specs").glob("*.yaml")):
        try:
            kind = hitherto.load(path).kind
        except hitherto.InputError as error:
            print(f"{path.stem:18}not read: {error}")
            continue
        history, lost = kind.history, uncovered(kind)
        no_rows = {name: table.take(np.arange(0)) for name, table in history.tables.items()}
        sample = History(history.spec, no_rows, sample_of=history)  # Coverage needs only the feeds.
        earlier = [is_blocked(type(kind)(sample.before(cutoff))) for cutoff in kind.cutoffs]
        waits = history.completeness.points.is_inferred
        print(
            f"{path.stem:18}{history.complete_until:%Y-%m-%d %H:%M}{waits!s:>9}{is_blocked(kind)!s:>9}"
            f"{f'{sum(earlier)} of {len(earlier)}':>20}{f'{lost.sum()} of {len(lost)}':>14}"
        )


def speed(rows=100_000_000):
    at = np.random.default_rng(0).integers(18_000 * DAY, 20_000 * DAY, rows)
    for zone in ("UTC", "America/Chicago"):
        started = time.process_time()
        Feed.of(at, at, Calendar(zone))
        print(f"{rows:,} rows in {zone}: {time.process_time() - started:.1f} CPU s")


if __name__ == "__main__":
    synthetic()
    notice()
    if sys.argv[1:]:
        public(Path(sys.argv[1]))
    speed()
