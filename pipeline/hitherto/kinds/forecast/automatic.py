"""A forecast's automatic features: lags and rolling summaries of the target and its covariates, and attributes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hitherto.spec.columns import Column
from hitherto.spec.expression import Expression
from hitherto.spec.features import Aggregate, Derived, Feature, Formula
from hitherto.spec.links import entity_link, shared_id
from hitherto.spec.tables import TableSpec
from hitherto.time.grid import calendar_seasons

if TYPE_CHECKING:
    from hitherto.kinds.forecast.kind import Forecast

Named = Iterator[tuple[str, Feature]]
LEVELS = ("last", "first", "previous", "lag", "mean", "median", "quantile", "min", "max", "ewm")
SPREADS = ("std", "change", "slope")
BANDS = {"upper": "+", "lower": "-"}


def automatic_features(kind: "Forecast") -> dict[str, Feature]:
    """They follow from the spec alone. The target's come first, so that the budget cuts covariates."""
    features = dict(_of_target(kind))
    for name, table in kind.spec.tables.items():
        by = shared_id(kind.spec, name)
        if table.static and not (entity_link(kind.spec, name) or by):
            continue
        for label, column in input_columns(kind, table).items():
            if not table.ahead and f"{name}.{label}" != kind.question.of:
                for each, feature in _of_covariate(kind, name, label, column):
                    features[each] = feature.model_copy(update={"by": by} if isinstance(feature, Aggregate) else {})
    return features


def input_columns(kind: "Forecast", table: TableSpec) -> dict[str, Column]:
    """The columns that may describe a series."""
    bookkeeping = (*kind.spec.entity, *table.key, table.time, table.recorded, table.deleted)
    return {
        name: column
        for name, column in table.columns.items()
        if name not in bookkeeping and not column.sensitive and column.type != "id"
    }


def in_target_units(kind: "Forecast") -> tuple[dict[str, float], list[str]]:
    """The stored features that are levels of the target, each with the periods that it adds up, and its spreads."""
    question, levels, spreads = kind.question, {}, []
    for name, feature in kind.features.items():
        if name in (f"{_stem(kind)}_bollinger_{side}" for side in BANDS):
            levels[name] = 1.0
        elif not isinstance(feature, Aggregate) or feature.of != question.of or feature.by or feature.via:
            continue
        elif feature.agg == ("count" if question.agg == "count" else "sum") and feature.window:
            levels[name] = feature.window.days / kind.grid.step.days
        elif feature.agg in LEVELS and question.agg not in ("sum", "count"):
            levels[name] = 1.0
        elif feature.agg in SPREADS and question.agg not in ("sum", "count"):
            spreads.append(name)
    return levels, spreads


def _stem(kind: "Forecast") -> str:
    return kind.question.column or kind.question.table


def _spans(kind: "Forecast") -> list[int]:
    """A short and a long window, in periods."""
    seasons = [season for season in calendar_seasons(kind.grid.step) if season <= 200] or [4]
    short = seasons[0] if seasons[0] <= 24 else seasons[0] // 4
    long = seasons[-1] if seasons[-1] > short else short * (4 if short == 7 else 3)
    return sorted({min(short, kind.reach or short), min(long, kind.reach or long)})


def _window(kind: "Forecast", of: str, agg: str, span: int, back: int = 0, **settings: Any) -> Aggregate:
    """A summary of `span` periods, which end `back` periods before the latest that may be used."""
    step = kind.grid.step
    return Aggregate(of=of, agg=agg, window=step * span, offset=step * (kind.lead + back), **settings)


def _of_target(kind: "Forecast") -> Named:
    question, stem, step = kind.question, _stem(kind), kind.grid.step
    of, where, spans = question.of, question.where, _spans(kind)
    agg = question.agg or ("sum" if question.zero_gaps and not where else "last")
    for lag in sorted({*range(kind.lead + 1, kind.lead + 4), *calendar_seasons(step)}):
        if 0 < lag - kind.lead <= (kind.reach or lag):
            words = f"{stem} {lag} {'period' if lag == 1 else 'periods'} ago"
            yield f"{stem}_lag_{lag}", _window(kind, of, agg, 1, lag - kind.lead - 1, where=where, description=words)

    totals = [agg] if agg in ("sum", "count") else []
    for span in spans:
        for summary in totals + ["mean", "min", "max", "std", "median"] * (question.agg != "count"):
            yield f"{stem}_{summary}_{step * span}", _window(kind, of, summary, span, where=where)
    # The bands are of rows, so they describe the series only where each row is a period.
    if not question.agg and stem.isidentifier():
        mean, deviation = (f"{stem}_{summary}_{step * spans[-1]}" for summary in ("mean", "std"))
        for side, sign in BANDS.items():
            band = Expression.parse(f"{mean} {sign} 2 * {deviation}")
            yield f"{stem}_bollinger_{side}", Formula(expr=band, description=f"{side} Bollinger band of {stem}")
        position = Expression.parse(f"({stem}_lag_{kind.lead + 1} - {stem}_bollinger_lower) / (4 * {deviation})")
        words = f"position of {stem} between its Bollinger bands"
        yield f"{stem}_bollinger_position", Formula(expr=position, description=words)


def _of_covariate(kind: "Forecast", table: str, label: str, column: Column) -> Named:
    of, stem, step, spans = f"{table}.{label}", f"{table}_{label}", kind.grid.step, _spans(kind)
    if column.is_date:
        return
    if kind.spec.tables[table].static:
        yield stem, Aggregate(of=of, agg="last")
        return
    if column.type == "text":
        texts = f"{stem}_texts_{step * spans[0]}"
        yield texts, _window(kind, of, "concat", spans[0])
        for statistic in ("word_count", "text_length"):
            yield f"{stem}_{statistic}_{step * spans[0]}", Derived(derive=statistic, of=[texts])
        return
    # A table of attributes may have had its last row long ago, so the latest value has no window.
    yield f"{stem}_last", Aggregate(of=of, agg="last", offset=step * kind.lead if kind.question.blind else step * 0)
    if kind.spec.population and kind.spec.population.of == table != kind.question.table:
        return
    summaries = {"category": ["mode", "entropy"], "flag": ["mean"], "number": ["mean", "min", "max", "std", "median"]}
    for span in spans:
        for summary in summaries[column.type] if span == spans[-1] else summaries[column.type][:1]:
            yield f"{stem}_{summary}_{step * span}", _window(kind, of, summary, span)
