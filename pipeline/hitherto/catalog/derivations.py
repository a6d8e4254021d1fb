"""Every derivation. The spec's validation reads this file, so the modules that do the work are imported on use.

An option named `table` is written as a table or `table.column`, and reaches its entry as a `Reference`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field

from hitherto.lazy import Lazy
from hitherto.spec.base import OneOrMany

places = Lazy("hitherto.features.derived.places:")
texts = Lazy("hitherto.features.derived.texts:")
times = Lazy("hitherto.features.derived.times:")

InputType = Literal["number", "text", "date", "code"]
TIME: dict[str, InputType] = {"time": "date", "zone": "text"}
POINT: dict[str, InputType] = {"latitude": "number", "longitude": "number"}
TEXT: dict[str, InputType] = {"text": "text"}
PAIR: dict[str, InputType] = {"text": "text", "other text": "text"}
Coordinates = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]
MonthDays = Annotated[OneOrMany[Annotated[int, Field(ge=1, le=31)] | Literal["last"]], Field(min_length=1)]


@dataclass(frozen=True)
class Derivation:
    compute: Callable[..., Any]
    """Takes a column for each input, then the options. Its docstring is the entry's line in the docs."""
    topic: str
    takes: dict[str, InputType]
    """What each name in `of` stands for, in order."""
    phrase: str
    """The feature in words: `{}` is the first input, `{other}` what it is compared with, and `{table}` that option."""
    least: int
    """How many of the inputs must be given."""


DERIVATIONS: dict[str, Derivation] = {}


def derivation(
    topic: str, takes: dict[str, InputType], phrase: str, least: int | None = None
) -> Callable[[Callable], Callable]:
    """Registers a function under its own name."""

    def register(compute: Callable) -> Callable:
        DERIVATIONS[compute.__name__] = Derivation(compute, topic, takes, phrase, least or len(takes))
        return compute

    return register


@derivation("time", TIME, "year of {}", least=1)
def year(*time: Any) -> Any:
    """The year."""
    return times.part(time, lambda clock: clock.year)


@derivation("time", TIME, "quarter of {}", least=1)
def quarter(*time: Any) -> Any:
    """1 to 4."""
    return times.part(time, lambda clock: clock.quarter)


@derivation("time", TIME, "month of {}", least=1)
def month(*time: Any, names: bool = False) -> Any:
    """1 to 12, or with `names` a category."""
    return times.part(time, lambda clock: clock.month_name() if names else clock.month)


@derivation("time", TIME, "week of the year of {}", least=1)
def week(*time: Any) -> Any:
    """The ISO week, 1 to 53."""
    return times.part(time, lambda clock: clock.isocalendar().week)


@derivation("time", TIME, "day of the month of {}", least=1)
def day(*time: Any) -> Any:
    """The day of the month."""
    return times.part(time, lambda clock: clock.day)


@derivation("time", TIME, "day of the year of {}", least=1)
def day_of_year(*time: Any) -> Any:
    """1 to 366."""
    return times.part(time, lambda clock: clock.day_of_year)


@derivation("time", TIME, "weekday of {}", least=1)
def weekday(*time: Any, names: bool = False) -> Any:
    """1 (Monday) to 7 (Sunday), or with `names` a category."""
    return times.part(time, lambda clock: clock.day_name() if names else clock.day_of_week + 1)


@derivation("time", TIME, "whether {} is on a weekend", least=1)
def is_weekend(*time: Any) -> Any:
    """1 on Saturday and Sunday."""
    return times.part(time, lambda clock: clock.day_of_week >= 5)


@derivation("time", TIME, "hour of {}", least=1)
def hour(*time: Any) -> Any:
    """0 to 23."""
    return times.part(time, lambda clock: clock.hour)


@derivation("time", TIME, "local time of day of {}", least=1)
def local_time(*time: Any) -> Any:
    """The time on the clock, in hours: 14.5 at half past two."""
    return times.part(time, lambda clock: clock.hour + clock.minute / 60 + clock.second / 3600)


@derivation("time", TIME, "part of the day of {}", least=1)
def part_of_day(*time: Any) -> Any:
    """A category: night (from 0:00), morning (6:00), afternoon (12:00) or evening (18:00)."""
    return times.part(time, lambda clock: times.PARTS_OF_DAY[clock.hour // 6])


def _holidays(*, country: str, region: str | None = None, named: str | None = None) -> Any:
    return times.Holidays(country, region, named)


@derivation("time", TIME, "whether {} is on a holiday", least=1)
def is_holiday(*time: Any, **holidays: Annotated[Any, _holidays]) -> Any:
    """1 on a public holiday of `country` (US) and `region` (NC). `named` keeps those with that text in their name."""
    return times.is_on(time, _holidays(**holidays))


@derivation("time", TIME, "days from {} to the next holiday", least=1)
def days_to_holiday(*time: Any, **holidays: Annotated[Any, _holidays]) -> Any:
    """Days to the next holiday: 0 on one, and missing past a year."""
    return times.days_to(time, _holidays(**holidays), within=366)


@derivation("time", TIME, "days from the last holiday to {}", least=1)
def days_since_holiday(*time: Any, **holidays: Annotated[Any, _holidays]) -> Any:
    """Days since the last holiday: 0 on one, and missing past a year."""
    return times.days_since(time, _holidays(**holidays), within=366)


def _paydays(
    *,
    days: MonthDays | None = None,
    fortnightly_from: date | None = None,
    weekends: Literal["before", "after", "same"] = "before",
) -> Any:
    return times.Paydays(days or ([] if fortnightly_from else ["last"]), fortnightly_from, weekends)


@derivation("time", TIME, "days from {} to the next payday", least=1)
def days_to_payday(*time: Any, **paydays: Annotated[Any, _paydays]) -> Any:
    """Days to the next of these `days` of the month (default: `last`), or of every 14th day. Weekends move it."""
    return times.days_to(time, _paydays(**paydays))


@derivation("time", TIME, "days from the last payday to {}", least=1)
def days_since_payday(*time: Any, **paydays: Annotated[Any, _paydays]) -> Any:
    """Days since the last payday."""
    return times.days_since(time, _paydays(**paydays))


@derivation("time", TIME, "days from {} to the next listed date", least=1)
def days_to_date(*time: Any, dates: OneOrMany[date] | None = None, table: Any = None) -> Any:
    """Days to the next of your own `dates`, or of those in `table` (`table.column`)."""
    return times.days_to(time, times.listed(dates, table))


@derivation("time", TIME, "days from the last listed date to {}", least=1)
def days_since_date(*time: Any, dates: OneOrMany[date] | None = None, table: Any = None) -> Any:
    """Days since the last of your own dates."""
    return times.days_since(time, times.listed(dates, table))


@derivation("time", {"start": "date", "end": "date"}, "days from {} to {other}")
def days_between(start: Any, end: Any) -> Any:
    """The second date minus the first, in days."""
    return times.days_between(start, end)


@derivation(
    "places",
    POINT | {"other latitude": "number", "other longitude": "number"},
    "km from the place at {} to {other}",
    least=2,
)
def distance_km(*points: Any, to: Coordinates | None = None) -> Any:
    """The great-circle distance between two points, or from one `to` a fixed `[latitude, longitude]`."""
    return places.haversine_km(*points, *(to or ()))


@derivation("places", {"code": "code"}, "{table} of {}")
def area(code: Any, *, table: Any, key: str) -> Any:
    """The value of `table` (`table.column`) in the row whose `key` column has the code: a postcode's income."""
    return places.of_area(code, table, key)


@derivation("places", POINT, "nearest of {table} to the place at {}")
def nearest(*point: Any, table: Any, latitude: str = "lat", longitude: str = "lon") -> Any:
    """The value of `table.column` at the nearest of a table's points, or with a bare `table` the km to it."""
    return places.of_nearest(point, table, latitude, longitude)


@derivation("text", TEXT, "{}, cleaned")
def clean_text(text: Any) -> Any:
    """Lower-case words, without HTML tags, accents or punctuation."""
    return texts.each(text, texts.tidy)


@derivation("text", TEXT, "length of {}")
def text_length(text: Any) -> Any:
    """The number of characters."""
    return texts.each(text, lambda values: values.str.len())


@derivation("text", TEXT, "number of words in {}")
def word_count(text: Any) -> Any:
    """The number of words."""
    return texts.each(text, lambda values: texts.count_words(texts.tidy(values)))


@derivation("text", TEXT, "reading level of {}")
def reading_level(text: Any) -> Any:
    """The Flesch-Kincaid school grade of English text, with syllables estimated from its vowels."""
    return texts.each(text, texts.grade)


@derivation("text", PAIR, "token similarity of {} and {other}", least=1)
def token_similarity(*pair: Any, to: str | None = None) -> Any:
    """Like `levenshtein_similarity`, but forgiving the words' order and any extra words (RapidFuzz's token set)."""
    return texts.compare(pair, to, texts.token_set)


@derivation("text", PAIR, "Jaccard similarity of {} and {other}", least=1)
def jaccard_similarity(*pair: Any, to: str | None = None) -> Any:
    """The words in both texts, as a share of those in either."""
    return texts.compare(pair, to, texts.jaccard)


@derivation("text", PAIR, "cosine similarity of {} and {other}", least=1)
def cosine_similarity(*pair: Any, to: str | None = None) -> Any:
    """The cosine between the two texts' word counts."""
    return texts.compare(pair, to, texts.cosine)


@derivation("text", PAIR, "Hamming similarity of {} and {other}", least=1)
def hamming_similarity(*pair: Any, to: str | None = None) -> Any:
    """The share of the longer text's positions at which both have the same character."""
    return texts.compare(pair, to, texts.hamming)


@derivation("text", PAIR, "Levenshtein similarity of {} and {other}", least=1)
def levenshtein_similarity(*pair: Any, to: str | None = None) -> Any:
    """1 minus the edits that turn one text into the other, as a share of the longer."""
    return texts.compare(pair, to, texts.levenshtein)
