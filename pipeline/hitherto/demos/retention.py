"""A synthetic company, simulated month by month. `Company.quit_risk` holds every planted effect."""

from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.demos.making import END, NO_DATE, days, ids, scaled

FIRST = np.datetime64("2019-01")
MONTHS = 72
ACQUISITION_MONTHS = (4, 20, 37, 53)
DEPARTMENTS = np.array(["Engineering", "Sales", "Support", "Operations", "Finance", "Marketing"])
DEPARTMENT_PAY = np.array([92_000, 64_000, 46_000, 52_000, 70_000, 61_000])
LEVELS = np.array(["associate", "specialist", "senior", "principal", "manager"])
MANAGER = len(LEVELS) - 1
NOBODY = -1


class Company:
    """Everyone who will ever work here is a position in each array."""

    def __init__(self, random: np.random.Generator, scale: float) -> None:
        self.random, self.month = random, 0
        self.rows: dict[str, list[dict[str, NDArray]]] = defaultdict(list)
        founders, hires = scaled(1900, scale, 60), scaled(2200, scale)
        bought = np.repeat(ACQUISITION_MONTHS, scaled(225, scale))
        self.size = size = founders + hires + len(bought)
        self.joins = np.sort(np.concatenate([np.zeros(founders, int), random.integers(1, MONTHS, hires), bought]))
        self.acquired = np.zeros(size, bool)
        for month in ACQUISITION_MONTHS:
            self.acquired[np.flatnonzero(self.joins == month)[: scaled(225, scale)]] = True

        teams = founders // 10
        self.team = np.where(np.arange(size) < teams, np.arange(size), random.integers(0, teams, size))
        self.manager_of = np.arange(teams)
        self.level = np.where(np.arange(size) < teams, MANAGER, random.choice(4, size, p=[0.4, 0.3, 0.2, 0.1]))
        self.gender = random.choice(["female", "male", "non-binary"], size, p=[0.47, 0.51, 0.02])
        self.bad_manager = random.random(size) < 0.2
        self.talent = random.normal(0, 0.6, size)
        self.place_in_range = random.normal(0, 0.09, size)
        self.rating = np.full(size, 3.0)
        self.rating_fell = np.zeros(size, bool)
        self.looking = np.zeros(size, bool)
        self.active = np.zeros(size, bool)
        self.hired = np.full(size, NO_DATE)
        self.promoted_in = self.joins.copy()
        self.returns = np.full(size, NOBODY)
        self.recent_quits = np.zeros(teams)
        self.job_on_file = np.full((size, 3), NOBODY)

    @property
    def department(self) -> NDArray:
        return self.team % len(DEPARTMENTS)

    @property
    def manager(self) -> NDArray:
        """A team reports to its manager, who reports to the manager of the department's first team."""
        manager = self.manager_of[np.where(self.level == MANAGER, self.department, self.team)]
        return np.where(manager == np.arange(self.size), NOBODY, manager)

    @property
    def tenure(self) -> NDArray:
        return (FIRST + self.month - self.hired.astype("datetime64[M]")).astype(int)

    @property
    def first_day(self) -> np.datetime64:
        return (FIRST + self.month).astype("datetime64[D]")

    def quit_risk(self) -> NDArray:
        """Each worker's chance of quitting this month."""
        since = self.month - self.joins
        # Shares vest after 12 and 24 months, and a month's notice follows.
        vested = np.isin(since, [13, 14, 15, 25, 26, 27])
        job_market = 0.35 * np.exp(-(((self.month - 37) / 9) ** 2)) - 0.5 * np.exp(-(((self.month - 17) / 4) ** 2))
        effects = (
            1.5 * (self.bad_manager[self.manager] & (self.manager != NOBODY)),
            self.acquired * np.select([vested, since < 28], [1.45, -2.0]),
            2.9 * self.looking,
            -6.5 * self.place_in_range,
            0.35 * np.minimum(self.recent_quits[self.team], 2.5),
            0.4 * (self.month - self.promoted_in > 36),
            0.4 * self.rating_fell,
            0.7 * ((self.tenure % 12 == 0) & (self.tenure > 0)),
            -0.004 * np.minimum(self.tenure, 120),
            -0.8 * (self.level == MANAGER),
            job_market + 0.12 * np.cos((self.month - 1) * np.pi / 6),
        )
        return 1 / (1 + np.exp(6.1 - sum(effects)))

    def live_a_month(self) -> None:
        joined = self.hire()
        self.change_jobs(joined)
        self.review_and_pay(joined)
        self.take_days_off(self.active & ~joined)
        self.leave(self.active & ~joined)
        self.month += 1

    def hire(self) -> NDArray:
        joined = (self.joins == self.month) | (self.returns == self.month)
        earlier = self.random.exponential(1400, self.size).astype(int) % 4000 if self.month == 0 else 0
        self.hired = np.where(joined, self.first_day - days(earlier), self.hired)
        self.active |= joined
        self.job_on_file[joined] = NOBODY
        self.record("acquisitions", self.acquired & (self.joins == self.month), closed=self.first_day)
        return joined

    def change_jobs(self, joined: NDArray) -> None:
        staff = self.active & ~joined & (self.level < MANAGER)
        self.team = np.where(staff & self.chance(0.005), self.random.permutation(self.team), self.team)
        ready = (self.level < MANAGER - 1) & (self.month - self.promoted_in > 12)
        promoted = staff & ready & self.chance(0.002 * self.rating**1.7)
        self.level += promoted
        # A team whose manager has left gets one from the staff.
        vacant = np.flatnonzero(~self.active[self.manager_of])
        chosen = self.random.choice(np.flatnonzero(staff), len(vacant), replace=False) if len(vacant) else vacant
        self.manager_of[vacant], self.team[chosen], self.level[chosen], promoted[chosen] = chosen, vacant, MANAGER, True
        self.promoted_in[promoted] = self.month

        job = np.column_stack([self.department, self.level, self.manager])
        changed = self.active & (job != self.job_on_file).any(axis=1)
        self.job_on_file[changed] = job[changed]
        department = DEPARTMENTS[self.department]
        self.record(
            "jobs",
            changed,
            effective=self.first_day,
            department=department,
            title=np.strings.add(np.strings.add(department, " "), LEVELS[self.level]),
            manager=np.where(self.manager == NOBODY, "", ids("W", self.manager)),
            change=np.select([joined, promoted], ["hire", "promotion"], "new manager"),
        )

    def review_and_pay(self, joined: NDArray) -> None:
        reviewed = self.active & ~joined & (self.tenure % 12 == 6)
        merit = self.talent - 1.7 * (self.bad_manager & (self.level == MANAGER))
        rating = np.clip(np.round(3.3 + merit + self.random.normal(0, 0.45, self.size)), 1, 5)
        self.rating_fell = np.where(reviewed, rating < self.rating, self.rating_fell)
        self.rating = np.where(reviewed, rating, self.rating)
        date = self.some_day()
        self.record("reviews", reviewed, reviewed=date, entered=self.entered(date), rating=rating)

        raised = reviewed & self.chance(0.2 * self.rating + 0.15)
        self.place_in_range += reviewed * np.where(raised, 0.005 * (rating - 2), -0.02)
        promoted = self.active & ~joined & (self.promoted_in == self.month)
        midpoint = DEPARTMENT_PAY[self.department] * 1.2**self.level * 1.03 ** (self.month / 12)
        date = np.where(joined | promoted, self.first_day, date)
        self.record(
            "pay",
            joined | promoted | raised,
            effective=date,
            entered=self.entered(date),
            salary=np.round(midpoint * np.exp(self.place_in_range), -2),
            change=np.select([joined, promoted], ["hire", "promotion"], "raise"),
        )

    def take_days_off(self, present: NDArray) -> None:
        """Those who are looking for another job take single days off, for interviews."""
        self.looking = present & np.where(self.looking, self.chance(0.92), self.chance(0.014))
        single = np.where(self.looking, 0.7, 0.04)
        for kind, chance, longest in (("personal", single, 1), ("personal", single, 1), ("sick", 0.06, 4)):
            length = self.random.integers(1, longest + 1, self.size)
            self.record("days_off", present & self.chance(chance), started=self.some_day(), kind=kind, days=length)
        length = self.random.integers(3, 11, self.size)
        self.record("days_off", present & self.chance(0.15), started=self.some_day(), kind="vacation", days=length)

    def leave(self, present: NDArray) -> None:
        quits = present & self.chance(self.quit_risk())
        leaves = quits | (present & self.chance(np.where(self.rating <= 2, 0.008, 0.001)))
        self.record_spells(leaves, self.some_day(), np.where(quits, "quit", "dismissed"))
        self.active &= ~leaves
        self.recent_quits = 0.7 * self.recent_quits + np.bincount(self.team[quits], minlength=len(self.manager_of))
        rehired = quits & (self.level < MANAGER) & self.chance(0.06)
        self.returns = np.where(rehired, self.month + self.random.integers(6, 25, self.size), self.returns)

    def record_spells(self, who: NDArray, left: object, reason: object) -> None:
        self.record("workers", who, hired=self.hired, left=left, reason=reason, gender=self.gender)

    def record(self, table: str, who: NDArray, **columns: object) -> None:
        values = {name: np.broadcast_to(np.asarray(column), self.size)[who] for name, column in columns.items()}
        self.rows[table].append({"worker_id": np.flatnonzero(who)} | values)

    def chance(self, probability: float | NDArray) -> NDArray:
        return self.random.random(self.size) < probability

    def some_day(self) -> NDArray:
        length = ((FIRST + self.month + 1).astype("datetime64[D]") - self.first_day).astype(int)
        return self.first_day + days(self.random.integers(0, length, self.size))

    def entered(self, date: NDArray) -> NDArray:
        """One entry in eight is backdated, by up to two months."""
        return date + days(self.chance(1 / 8) * self.random.integers(5, 60, self.size))


def tables(random: np.random.Generator, scale: float) -> dict[str, pd.DataFrame]:
    company = Company(random, scale)
    for _ in range(MONTHS):
        company.live_a_month()
    company.record_spells(company.active, NO_DATE, "")
    frames = {}
    for name, parts in company.rows.items():
        frame = pd.DataFrame({column: np.concatenate([part[column] for part in parts]) for column in parts[0]})
        frames[name] = frame.assign(worker_id=ids("W", frame["worker_id"].to_numpy())).replace("", None)
    frames["workers"] = frames["workers"].sort_values(["hired", "worker_id"])
    for name in ("pay", "reviews"):
        frames[name] = frames[name][frames[name]["entered"] < END]
    # What was drawn for after the worker's last day never happened.
    exits = frames["workers"].dropna(subset="left").sort_values("left")[["worker_id", "left"]]
    for name, time in (("days_off", "started"), ("reviews", "reviewed"), ("pay", "effective")):
        frame = frames[name].sort_values(time, kind="stable")
        left = pd.merge_asof(frame, exits, left_on=time, right_on="left", by="worker_id")["left"].to_numpy()
        frames[name] = frame[left.astype("datetime64[M]") != frame[time].to_numpy().astype("datetime64[M]")]
    return frames
