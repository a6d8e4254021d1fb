"""The registry of aggregations. Validation, descriptions, the docs and the contract tests all read it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hitherto.features.window import Window

TABLE = frozenset({None})
NUMBERS = frozenset({"number", "flag"})
DATES = frozenset({"date", "timestamp"})
COLUMNS = NUMBERS | DATES | {"id", "category", "text"}
ANYTHING = COLUMNS | TABLE


@dataclass(frozen=True)
class Aggregation:
    compute: Callable[["Window"], Any]
    takes: frozenset[str | None]
    """The types of column that it applies to. None stands for a whole table."""
    words: str
    """Describes a feature: `{}` is what it summarises, and an option's name is its value."""
    needs: str | None = None
    """The option that it cannot do without."""
    moment: str | None = None
    """The moment of the column that it is, so that several features can share one pass."""
    reads_attribute: bool = False
    """Whether it asks how things stand: it heeds `expires`, and sees a `known: ahead` date that is yet to come."""
    looks_ahead: bool = False
    is_label: bool = True
    """Whether it makes sense over a future window."""


def _moment(name: str, takes: frozenset[str | None], words: str) -> Aggregation:
    return Aggregation(lambda window: window.moment(name), takes, words, moment=name)


def _extreme(name: str, words: str) -> Aggregation:
    def compute(window: "Window") -> Any:
        return window.value_at(window.moment(name, window.places)) if window.type in DATES else window.moment(name)

    return Aggregation(compute, NUMBERS | DATES, words, moment=name)


def _in(module: str, function: str) -> Callable[["Window"], Any]:
    """A longer computation, imported on use: validating a spec must not load NumPy."""
    return lambda window: getattr(import_module(f"hitherto.features.{module}"), function)(window)


def _any(window: "Window") -> Any:
    return (window.moment("sum" if window.type == "flag" else "count") > 0) * 1.0


def _peers(function: str, words: str) -> Aggregation:
    return Aggregation(_in("peers", function), NUMBERS, words, "among", reads_attribute=True, is_label=False)


AGGREGATIONS: dict[str, Aggregation] = {
    "count": _moment("count", ANYTHING, "number of {}"),
    "any": Aggregation(_any, ANYTHING, "whether there are any {}"),
    "none": Aggregation(lambda window: 1 - _any(window), ANYTHING, "whether there are no {}"),
    "share": Aggregation(_in("summaries", "share"), TABLE | NUMBERS, "share of {}", "where"),
    "sum": _moment("sum", NUMBERS, "total {}"),
    "mean": _moment("mean", NUMBERS, "mean {}"),
    "min": _extreme("min", "lowest {}"),
    "max": _extreme("max", "highest {}"),
    "std": _moment("std", NUMBERS, "standard deviation of {}"),
    "median": Aggregation(lambda window: window.statistic("quantile", 0.5), NUMBERS, "median {}"),
    "quantile": Aggregation(_in("summaries", "quantile"), NUMBERS, "{q} quantile of {}", "q"),
    "distinct": Aggregation(lambda window: window.statistic("distinct"), COLUMNS, "number of different {}"),
    "mode": Aggregation(lambda window: window.value_at(window.statistic("mode")), COLUMNS, "most common {}"),
    "entropy": Aggregation(lambda window: window.statistic("entropy"), COLUMNS, "variety (in bits) of {}"),
    "first": Aggregation(lambda window: window.value_at(window.first()), COLUMNS, "first {}", reads_attribute=True),
    "last": Aggregation(lambda window: window.value_at(window.last()), COLUMNS, "latest {}", reads_attribute=True),
    "previous": Aggregation(lambda window: window.value_at(window.last(2)), COLUMNS, "last but one {}"),
    "lag": Aggregation(_in("summaries", "lag"), COLUMNS, "{} {n} back", "n"),
    "change": Aggregation(_in("summaries", "change"), NUMBERS, "latest change in {}"),
    "changes": Aggregation(lambda window: window.statistic("changes"), COLUMNS, "number of changes in {}"),
    "slope": Aggregation(_in("summaries", "slope"), NUMBERS, "trend per day of {}"),
    "ewm": Aggregation(_in("summaries", "ewm"), NUMBERS, "mean {}, half-life {half_life}", "half_life", is_label=False),
    "decayed": Aggregation(
        _in("summaries", "decayed"), TABLE | NUMBERS, "recent {}, half-life {half_life}", "half_life", is_label=False
    ),
    "concat": Aggregation(_in("summaries", "concat"), frozenset({"text", "category", "id"}), "texts of {}"),
    "days_since": Aggregation(
        _in("elapsed", "days_since"), ANYTHING, "days since the latest {}", reads_attribute=True, is_label=False
    ),
    "days_since_first": Aggregation(
        _in("elapsed", "days_since_first"), ANYTHING, "days since the first {}", reads_attribute=True, is_label=False
    ),
    "days_until": Aggregation(_in("elapsed", "days_until"), ANYTHING, "days until the next {}", looks_ahead=True),
    "mean_gap": Aggregation(_in("elapsed", "mean_gap"), ANYTHING, "mean days between {}"),
    "last_gap": Aggregation(_in("elapsed", "last_gap"), ANYTHING, "days between the latest two {}"),
    "anniversary": Aggregation(
        _in("elapsed", "anniversary"), ANYTHING, "whether the horizon holds an anniversary of {}", is_label=False
    ),
    "speed": Aggregation(_in("elapsed", "speed"), NUMBERS, "km/h between the latest two places in {}", "longitude"),
    "headcount": Aggregation(_in("peers", "headcount"), TABLE, "headcount", "by", is_label=False),
    "attrition": Aggregation(_in("peers", "attrition"), ANYTHING, "attrition rate", "by", is_label=False),
    "percentile": _peers("percentile", "percentile of {}"),
    "position": _peers("position", "position in the range of {}"),
    "ratio_to_median": _peers("ratio_to_median", "ratio to the median of {}"),
}
