"""The registry of aggregations. Validation, descriptions, the docs and the contract tests all read it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hitherto.lazy import Lazy

TABLE = frozenset({None})
NUMBERS = frozenset({"number", "flag"})
DATES = frozenset({"date", "timestamp"})
COLUMNS = NUMBERS | DATES | {"id", "category", "text"}
ANYTHING = COLUMNS | TABLE
SUMMARIES, ELAPSED, PEERS = (f"hitherto.features.{module}:" for module in ("summaries", "elapsed", "peers"))


@dataclass(frozen=True)
class Aggregation:
    compute: Callable[[Any], Any]
    """Is given a `features.window.Window`, and returns a value for each of its rows."""
    takes: frozenset[str | None]
    """The types of column that it applies to. None stands for a whole table."""
    words: str
    """Describes a feature: `{}` is what it summarises, `{one}` and `{many}` name its rows or values, and an option's
    name is its value."""
    needs: str | None = None
    """The option that it cannot do without."""
    moment: str | None = None
    """The moment of the column that it is, so that several features can share one pass."""
    reads_attribute: bool = False
    """Whether it asks how things stand: it heeds `expires`, and sees a `known: ahead` date that is yet to come."""
    looks_ahead: bool = False
    is_label: bool = True
    """Whether it makes sense over a future window."""
    gives: str = "number"
    """The type of its result. `value` is one of the column's own values."""
    moves_with_time: bool = False
    """Whether it depends on when it is asked, and not only on the rows that it sees."""


def _moment(name: str, takes: frozenset[str | None], words: str) -> Aggregation:
    return Aggregation(lambda window: window.moment(name), takes, words, moment=name)


def _extreme(name: str, words: str) -> Aggregation:
    return Aggregation(partial(Lazy(SUMMARIES + "extreme"), name), NUMBERS | DATES, words, moment=name, gives="value")


def _peers(function: str, words: str) -> Aggregation:
    return _of_instant(PEERS + function, NUMBERS, words, "among", reads_attribute=True)


def _of_instant(
    function: str, takes: frozenset[str | None], words: str, needs: str | None = None, **settings: Any
) -> Aggregation:
    """One that measures from the row's instant."""
    return Aggregation(Lazy(function), takes, words, needs, is_label=False, moves_with_time=True, **settings)


def _pick(compute: Callable[[Any], Any], words: str, needs: str | None = None, **settings: Any) -> Aggregation:
    return Aggregation(compute, COLUMNS, words, needs, gives="value", **settings)


AGGREGATIONS: dict[str, Aggregation] = {
    "count": _moment("count", ANYTHING, "number of {many}"),
    "any": Aggregation(Lazy(SUMMARIES + "has_any"), ANYTHING, "whether there are {many}", gives="flag"),
    "none": Aggregation(Lazy(SUMMARIES + "has_none"), ANYTHING, "whether there are no {many}", gives="flag"),
    "share": Aggregation(Lazy(SUMMARIES + "share"), TABLE | NUMBERS, "share of {}", "where"),
    "sum": _moment("sum", NUMBERS, "total {}"),
    "mean": _moment("mean", NUMBERS, "mean {}"),
    "min": _extreme("min", "lowest {}"),
    "max": _extreme("max", "highest {}"),
    "std": _moment("std", NUMBERS, "standard deviation of {}"),
    "median": Aggregation(lambda window: window.statistic("quantile", 0.5), NUMBERS, "median {}"),
    "quantile": Aggregation(Lazy(SUMMARIES + "quantile"), NUMBERS, "{q} quantile of {}", "q"),
    "distinct": Aggregation(lambda window: window.statistic("distinct"), COLUMNS, "number of different {many}"),
    "mode": _pick(lambda window: window.value_at(window.statistic("mode")), "most common {}"),
    "entropy": Aggregation(lambda window: window.statistic("entropy"), COLUMNS, "variety of {many}"),
    "first": _pick(lambda window: window.value_at(window.first()), "first {}", reads_attribute=True),
    "last": _pick(lambda window: window.value_at(window.last()), "latest {}", reads_attribute=True),
    "previous": _pick(lambda window: window.value_at(window.last(2)), "last but one {}"),
    "lag": _pick(Lazy(SUMMARIES + "lag"), "{} {n} back", "n"),
    "change": Aggregation(Lazy(SUMMARIES + "change"), NUMBERS, "latest change in {}"),
    "changes": Aggregation(lambda window: window.statistic("changes"), COLUMNS, "number of changes in {}"),
    "slope": Aggregation(Lazy(SUMMARIES + "slope"), NUMBERS, "daily trend of {}"),
    "ewm": Aggregation(Lazy(SUMMARIES + "ewm"), NUMBERS, "recent mean {}", "half_life", is_label=False),
    "decayed": _of_instant(SUMMARIES + "decayed", TABLE | NUMBERS, "recent volume of {}", "half_life"),
    "concat": Aggregation(
        Lazy(SUMMARIES + "concat"), frozenset({"text", "category", "id"}), "texts of {}", gives="text"
    ),
    "days_since": _of_instant(ELAPSED + "days_since", ANYTHING, "days since the latest {one}", reads_attribute=True),
    "days_since_first": _of_instant(
        ELAPSED + "days_since_first", ANYTHING, "days since the first {one}", reads_attribute=True
    ),
    "days_until": Aggregation(
        Lazy(ELAPSED + "days_until"), ANYTHING, "days until the next {one}", looks_ahead=True, moves_with_time=True
    ),
    "mean_gap": Aggregation(Lazy(ELAPSED + "mean_gap"), ANYTHING, "mean days between {many}"),
    "last_gap": Aggregation(Lazy(ELAPSED + "last_gap"), ANYTHING, "days between the latest two {many}"),
    "anniversary": _of_instant(
        ELAPSED + "anniversary", ANYTHING, "whether an anniversary of the {one} is within the horizon"
    ),
    "speed": Aggregation(Lazy(ELAPSED + "speed"), NUMBERS, "km/h between the latest two places in {}", "longitude"),
    "headcount": _of_instant(PEERS + "headcount", TABLE, "headcount", "by"),
    "attrition": _of_instant(PEERS + "attrition", ANYTHING, "attrition rate", "by"),
    "percentile": _peers("percentile", "percentile of {}"),
    "position": _peers("position", "position in the range of {}"),
    "ratio_to_median": _peers("ratio_to_median", "ratio to the median of {}"),
}
