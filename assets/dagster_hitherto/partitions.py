"""A project's cutoffs as Dagster partitions."""

from datetime import date

import dagster as dg

from hitherto.spec import Spec

MONTHS_LISTED_AHEAD = 60


def cutoff_partitions(spec: Spec, first: str) -> dg.PartitionsDefinition:
    """From `first` to the last cutoff that the spec allows. Without a last, each appears as its month begins."""
    every, start = spec.cutoffs.every.months, _number(first)
    limits = [_number(limit) for limit in (spec.cutoffs.end, spec.complete_until) if limit and limit != "now"]
    # Cron cannot say "every fifth month". And the UI plots the 120 time windows before today, even past their end.
    if limits or 12 % every:
        last = min(limits, default=_number(date.today()) + MONTHS_LISTED_AHEAD)
        return dg.StaticPartitionsDefinition([_key(month) for month in range(start, max(start, last) + 1, every)])
    in_year = "*" if every == 1 else ",".join(str(month + 1) for month in range(start % every, 12, every))
    return dg.TimeWindowPartitionsDefinition(
        cron_schedule=f"0 0 1 {in_year} *",
        start=first,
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
