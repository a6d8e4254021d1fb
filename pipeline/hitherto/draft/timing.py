"""Guessing when a table's rows happen, and which of its columns were probably written later."""

import numpy as np
import pandas as pd

from hitherto.draft.found import FoundTable, says

NEARLY_ALL = 0.98
REGULAR = 0.8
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


def find_times(table: FoundTable) -> None:
    for name in table.dates:
        if says(name, OVERWRITTEN_WORDS) and not says(name, "last_day") and len(table.dates) > 1:
            table.columns[name].leave_out("looks overwritten: the past would see today's value")
    full = [name for name in table.dates if table.values(name).notna().mean() >= REGULAR]
    starts = [name for name in full if not says(name, f"{BIRTH_WORDS}|{OVERWRITTEN_WORDS}")]
    if not starts:
        table.settings["static"] = True
        table.comments["static"] = "no date found: keep this only if these rows never change"
        return

    def promise(name: str) -> tuple[float, ...]:
        plain = not says(name, f"{END_WORDS}|{AHEAD_WORDS}|{RECORDED_WORDS}")
        return plain, sum(_follows(table, other, name) for other in table.dates), table.values(name).nunique()

    table.settings["time"] = time = max(starts, key=promise)
    table.keep(table.values(time).notna())  # A totals row or a footer would make every id seem to have gaps.
    _keep_latest_exports(table, time)
    others = [name for name in table.dates if name != time and not says(name, BIRTH_WORDS)]
    for name in others:
        if says(name, RECORDED_WORDS) and name in full and "recorded" not in table.settings:
            table.settings["recorded"] = name
        elif says(name, AHEAD_WORDS):
            table.columns[name].settings["known"] = "ahead"
            table.columns[name].comment = "taken to be fixed when the row was written"
    later = [
        name for name in others if _follows(table, name, time) and not says(name, f"{AHEAD_WORDS}|{RECORDED_WORDS}")
    ]
    ends = [name for name in later if says(name, END_WORDS)] or [name for name in later if table.values(name).hasnans]
    table.end = next(iter(ends), None)
    for name in table.of_type("number", "flag", "category"):
        if later and says(name, OUTCOME_WORDS):
            table.columns[name].settings["known"] = table.end or later[0]
            table.columns[name].comment = "taken to be unknown until that date"
    table.comments["time"] = "other dates stay hidden until they have passed" if later else ""


def _keep_latest_exports(table: FoundTable, time: str) -> None:
    """Where each export repeats the rows of the last, a leaver's old row would stay open beside the closed one."""
    if len(table.raw.parts) == 1:
        return
    for name in table.of_type("id", "category"):
        ids = table.values(name)
        once_a_file = not pd.DataFrame({"id": ids, "file": table.raw.files(ids.index.to_numpy())}).duplicated().any()
        repeated = not ids.hasnans and not table.is_unique(name)
        if repeated and once_a_file and ids.nunique() >= NEARLY_ALL * table.count_distinct(name, time):
            table.columns[name].settings["type"] = "id"
            table.settings |= {"key": name, "duplicates": "last"}
            table.comments["duplicates"] = "the files repeat rows: the last by name stands"
            table.keep(~ids.duplicated(keep="last"))
            return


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


def leave_out_later_values(table: FoundTable, entity: list[str]) -> None:
    """Timestamps cannot show that a value was overwritten, so a column that looks it stays out until the user says."""
    one_each = any(name in table.columns and table.is_unique(name) for name in entity) or table.end is not None
    plain = table.of_type("number", "category", "flag", "text")
    is_log = not one_each and (len(plain) == 1 or table.step or table.is_one_series or "recorded" in table.settings)
    for name in plain:
        column = table.columns[name]
        if table.end and (reason := _leaks_end(table, name, table.end)):
            column.settings["known"] = table.end
            column.leave_out(reason)
        elif not is_log and says(name, f"{OVERWRITTEN_WORDS}|{STATE_WORDS}") and not says(name, "name"):
            column.leave_out("looks overwritten or filled in later: the past would see today's value")
        elif one_each and says(name, RUNNING_WORDS) and not says(name, "at|amount|price"):
            column.leave_out("looks like a running figure as of the export, not as of the row's time")


def _leaks_end(table: FoundTable, name: str, end: str) -> str | None:
    values, ended = table.values(name), table.values(end).notna()
    if min(ended.sum(), (~ended).sum()) >= 5:
        filled = values.notna()
        if filled[~ended].mean() < 0.05 * filled[ended].mean():
            return f"is filled only where {end} is"
        commonest = values[~ended].value_counts(dropna=False).index[:1]
        usual = values.isin(commonest) | (values.isna() & commonest.hasnans)
        if usual[~ended].mean() >= 0.8 and usual[ended].mean() <= 0.05:
            return f"tells whether {end} is filled"
    if values.dtype.kind == "f":
        for start in set(table.dates) - {end}:
            days = (table.values(end) - table.values(start)).dt.days
            with np.errstate(all="ignore"):
                if (values.notna() & days.notna()).sum() >= 10 and abs(values.corr(days.clip(lower=0))) > NEARLY_ALL:
                    return f"can be computed from {end}"
    return None
