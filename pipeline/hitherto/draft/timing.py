"""Guessing when a table's rows happen, and which of its columns were probably written later."""

from itertools import permutations

import pandas as pd

from hitherto.draft.found import NEARLY_ALL, FoundTable, says
from hitherto.draft.snapshots import find_snapshots

REGULAR = 0.8
YOUNGEST = pd.Timedelta(days=14 * 365)
OVERWRITTEN = "looks overwritten: the past would see today's value"
END_WORDS = (
    "left|leave|end|ended|exit|terminated|termination|term|quit|resigned|closed|close|settled|paid|resolved|failed|"
    "churn|churned|cancell?ed|cancellation|completed|discharged|returned|died"
)
OUTCOME_WORDS = "label|target|outcome|score|rating|grade|result"
AHEAD_WORDS = "due|planned|scheduled|expected|promised|deadline|expires|expiry"
BIRTH_WORDS = "born|birth|birthdate|birthday|dob"
RECORDED_WORDS = "recorded|entered|loaded|ingested|inserted"
OVERWRITTEN_WORDS = "last|latest|current|updated|modified"
STATE_WORDS = f"status|stage|active|attrition|outcome|disputed|refunded|late|overdue|{END_WORDS}"
RUNNING_WORDS = "total|lifetime|ltv|tenure|age|balance|remaining|since|to_date|ytd"
_PERIODS = {"1y": (365, 366), "3mo": (90, 92), "1mo": (28, 31), "1w": (6.9, 7.1), "1d": (0.9, 1.1), "1h": (0.04, 0.042)}


def latest_date(tables: list[FoundTable]) -> pd.Timestamp:
    """About where the data ends. It is taken from the middle of each column, which stand-ins for "never" seldom are."""
    now = pd.Timestamp.now("UTC")
    middles = [table.values(name).median() for table in tables for name in table.dates]
    return max((middle for middle in middles if middle < now), default=now)


def find_times(table: FoundTable, latest: pd.Timestamp) -> None:
    for name in table.dates:
        if _is_named_overwritten(name) and len(table.dates) > 1:
            table.columns[name].leave_out(OVERWRITTEN)
    for coarse, fine in permutations(table.dates, 2):
        if _is_truncated(table.values(coarse), table.values(fine)):
            table.columns[coarse].leave_out(f"repeats a part of {fine}")
    table.births = [name for name in table.dates if _is_birth(table, name, latest)]
    dates = [name for name in table.dates if name not in table.births]
    full = [name for name in dates if table.values(name).notna().mean() >= REGULAR]

    def promise(name: str) -> tuple[float, ...]:
        plain = not says(name, f"{END_WORDS}|{AHEAD_WORDS}|{RECORDED_WORDS}")
        return plain, sum(_follows(table, other, name) for other in table.dates), table.values(name).nunique()

    if full:
        table.settings["time"] = max(full, key=promise)
        table.drop_undated_rows()  # A totals row or a footer would make every id seem to have gaps.
    else:
        table.make_static()
    find_snapshots(table, [name for name in full if not says(name, AHEAD_WORDS)])
    if table.time:
        others = [name for name in dates if name not in (table.time, table.settings.get("snapshots"))]
        _find_roles(table, table.time, others, full)


def _is_named_overwritten(name: str) -> bool:
    return says(name, OVERWRITTEN_WORDS) and not says(name, "last_day")


def _is_truncated(coarse: pd.Series, fine: pd.Series) -> bool:
    """Whether one date is only the day or the month of another, as a folder's name often is."""
    if not 1 < coarse.nunique() < fine.nunique():
        return False
    days = fine.dt.normalize()
    return bool((coarse == days).all() or ((coarse.dt.day == 1) & (days - coarse).dt.days.between(0, 30)).all())


def _is_birth(table: FoundTable, name: str, latest: pd.Timestamp) -> bool:
    """Whatever its name, a date that nearly all had long before the data ends is no time of a row."""
    values = table.values(name).dropna()
    return says(name, BIRTH_WORDS) or (len(values) > 0 and values.quantile(NEARLY_ALL) < latest - YOUNGEST)


def _find_roles(table: FoundTable, time: str, others: list[str], full: list[str]) -> None:
    """Which of the other dates says when a row was entered, which are fixed in advance, and which closes it."""
    later = []
    for name in others:
        if says(name, RECORDED_WORDS):
            if name in full and "snapshots" not in table.settings:
                table.settings.setdefault("recorded", name)
        elif says(name, AHEAD_WORDS) or _is_fixed_term(table, name, time):
            table.columns[name].settings["known"] = "ahead"
            table.columns[name].comment = "taken to be fixed when the row was written"
        elif _follows(table, name, time):
            later.append(name)
    ends = [name for name in later if says(name, END_WORDS)] or [name for name in later if table.values(name).hasnans]
    table.end = next(iter(ends), None)
    for name in table.of_type("number", "flag", "category"):
        if later and says(name, OUTCOME_WORDS):
            table.columns[name].settings["known"] = table.end or later[0]
            table.columns[name].comment = "taken to be unknown until that date"
    table.comments["time"] = "other dates stay hidden until they have passed" if later else ""


def _is_fixed_term(table: FoundTable, name: str, time: str) -> bool:
    """A date that is always the same number of days after the row's time tells nothing new."""
    terms = (table.values(name) - table.values(time)).dt.round("D")
    return len(terms) > 20 and terms.nunique(dropna=False) == 1 and not says(name, END_WORDS)


def _follows(table: FoundTable, name: str, earlier: str) -> bool:
    gaps = (table.values(name).dt.normalize() - table.values(earlier).dt.normalize()).dropna()
    return (gaps >= pd.Timedelta(0)).mean() >= NEARLY_ALL


def regular_step(table: FoundTable, ids: list[str]) -> tuple[pd.Series, str | None]:
    """The distinct times of each entity, and the step that most of them are apart, if any."""
    rows = pd.DataFrame({name: table.values(name) for name in [*ids, str(table.time)]}).dropna()
    times = rows.drop_duplicates()[table.time].sort_values()
    gaps = (times.groupby([rows[name] for name in ids], observed=True) if ids else times).diff().dropna()
    steps = (step for step, days in _PERIODS.items() if (gaps / pd.Timedelta(days=1)).between(*days).mean() >= REGULAR)
    return times, None if table.end or "recorded" in table.settings else next(steps, None)


def find_period(table: FoundTable, entity: list[str]) -> None:
    """A table with a row for each entity at regular steps holds totals that are known only when a step ends."""
    if not table.time:
        return
    ids = [name for name in entity if name in table.columns]
    times, step = regular_step(table, ids)
    period = None
    if step and (times.dt.is_month_end.all() or (step == "1w" and says(table.time, "end|ending|ended"))):
        table.step = step  # Dated by its last day, a total is known when that ends anyway.
    elif step and (_PERIODS[step][0] < 28 or (times.dt.day == 1).all()):
        table.step = period = step
    # Read as its first day, a month or a year would be known too soon.
    written = table.columns[table.time].settings.get("format", "")
    if not period and "%y" in written.lower() and "%d" not in written:
        period = "1y" if written == "%Y" else "1mo"
    if period:
        table.settings["period"] = period
        table.comments["period"] = "each row covers this long, and is known when that ends"
    if table.step and len(times) == table.rows < len(table.raw.frame) and "key" not in table.settings:
        table.settings["key"], table.comments["key"] = [*ids, table.time], "copies of a row count once"


def leave_out_by_name(table: FoundTable, entity: list[str]) -> None:
    """The run's check needs many rows to see that a column was overwritten, so one that is named so stays out too."""
    if "snapshots" in table.settings:
        return  # Each export shows its own day's values.
    if table.time and _is_named_overwritten(table.time) and table.lists(entity):
        table.leave_out(table.time, OVERWRITTEN)
    one_each = table.lists(entity) or table.end is not None
    plain = table.of_type("number", "category", "flag", "text")
    is_log = not one_each and (len(plain) == 1 or table.step or table.is_one_series or "recorded" in table.settings)
    for name in plain:
        if not is_log and says(name, f"{OVERWRITTEN_WORDS}|{STATE_WORDS}") and not says(name, "name|marital"):
            table.leave_out(name, "looks overwritten or filled in later: the past would see today's value")
        elif one_each and says(name, RUNNING_WORDS) and not says(name, "at|amount|price"):
            table.leave_out(name, "looks like a running figure as of the export, not as of the row's time")
