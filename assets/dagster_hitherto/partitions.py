"""A project's cutoffs as Dagster partitions."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import dagster as dg

from hitherto.spec import Spec


def cutoff_partitions(spec: Spec, first: str) -> dg.PartitionsDefinition:
    """From `first` to the last cutoff that the spec allows. Without a last, each appears as its month begins."""
    every, start = spec.cutoffs.every.months, _number(first)
    now = _number(datetime.now(ZoneInfo(spec.timezone)))
    limits = [_number(limit) for limit in (spec.cutoffs.end, spec.complete_until) if limit and limit != "now"]
    months = range(start, max(start, min(limits, default=now)) + 1, every)
    if 12 % every or months[-1] > now:
        # Cron cannot say "every fifth month", and time windows stop at the clock. An open list runs ten years ahead.
        return dg.StaticPartitionsDefinition(list(map(_key, months if limits else range(start, now + 120, every))))
    in_year = "*" if every == 1 else ",".join(str(month + 1) for month in range(start % every, 12, every))
    return dg.TimeWindowPartitionsDefinition(
        cron_schedule=f"0 0 1 {in_year} *",
        start=first,
        end=_key(months[-1] + every) if limits else None,
        # Dagster counts a window once it has ended, and a cutoff is its window's start.
        end_offset=1,
        timezone=spec.timezone,
        fmt="%Y-%m-%d",
    )


def _number(month: str | date) -> int:
    year, in_year = str(month).split("-")[:2]
    return int(year) * 12 + int(in_year) - 1


def _key(number: int) -> str:
    return f"{number // 12:04}-{number % 12 + 1:02}-01"
