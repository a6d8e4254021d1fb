"""Features in words, and as YAML to edit."""

import re
from collections.abc import Mapping

import yaml
from inflection import pluralize, singularize

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.spec import Spec
from hitherto.spec.duration import WORDS
from hitherto.spec.expression import Expression
from hitherto.spec.features import EVERYONE, Aggregate, Derived, Encoded, Feature, Formula, inputs_of
from hitherto.spec.links import column_named

# Of two plurals in a row, as in "sales orders", the second is the noun.
_PLURAL = re.compile(r"\b\w+[^\Wasui]s\b(?! \w+[^\Wasui]s\b)")
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\s*(?:[=!<>]=|[<>])\s*|[^\W\d][\w.]*""")
_SIGNS = {
    "==": " is ",
    "!=": " is not ",
    ">": " is over ",
    "<": " is under ",
    ">=": " is at least ",
    "<=": " is at most ",
}


def describe_all(spec: Spec, features: Mapping[str, Feature]) -> dict[str, str]:
    """A phrase for each feature and each given column."""
    phrases = {name: plain(name) for name in spec.given}
    for name, feature in features.items():
        phrases[name] = describe(spec, feature, phrases)
    return phrases


def describe(spec: Spec, feature: Feature, phrases: Mapping[str, str]) -> str:
    if feature.description:
        return feature.description
    if isinstance(feature, Aggregate):
        return _aggregate(spec, feature)
    if isinstance(feature, Formula):
        return _spoken(feature.expr)
    inputs = [phrases.get(name, name if name == "as_of" else plain(name)) for name in inputs_of(feature)]
    if isinstance(feature, Derived):
        from hitherto.features.derived import describe as describe_derived

        return describe_derived(feature, inputs)
    if isinstance(feature, Encoded):
        return f"{plain(feature.encode)} of {', '.join(inputs) or 'the features'}"
    return f"{feature.python} of {plain(feature.of)}"


def plain(name: str) -> str:
    return name.rpartition(".")[2].replace("_", " ")


def singular(words: str) -> str:
    """With its first plural noun as one: "single days off" becomes "single day off"."""
    return _PLURAL.sub(lambda noun: singularize(noun[0]), words, count=1)


def column_type(spec: Spec, feature: Aggregate) -> str | None:
    return column_named(spec, feature.table, feature.column).type if feature.column else None


def many(spec: Spec, of: str) -> str:
    """The rows of a table, or the values of `table.column`: "orders", "pay records", "due dates in invoices"."""
    table, _, column = of.partition(".")
    if not column:
        return plain(table) if _PLURAL.search(plain(table)) else f"{plain(table)} records"
    noun, declared = plain(column), column_named(spec, table, column)
    if declared.is_date and not re.search(r"(date|day|time|stamp)$", noun):
        noun += " date"
    return f"{pluralize(noun) if declared.type not in ('number', 'flag') else f'{noun} values'} in {plain(table)}"


def one(spec: Spec, of: str) -> str:
    return singular(many(spec, of))


def _spoken(expression: Expression) -> str:
    """Names and signs as words. What is in quotes stays as it is."""

    def word(found: re.Match[str]) -> str:
        return _SIGNS.get(found[0].strip()) or (found[0] if found[0][0] in "'\"" else plain(found[0]))

    return _TOKEN.sub(word, str(expression))


def _summary(spec: Spec, feature: Aggregate) -> str:
    """What is worked out, before anything that narrows it down."""
    column, table, rows = plain(feature.column or ""), plain(feature.table), many(spec, feature.of)
    subject = f"{column} in {table}" if column else rows
    if feature.per:
        unit = plain(feature.per).removesuffix(" id")
        subject = rows = f"{column} per {unit}" if column else f"{rows} (one per {unit})"
    if feature.range:
        start, end = (f"{length.count} {WORDS[length.unit]}{'s' * (length.count != 1)}" for length in feature.range)
        return f"whether the latest {singular(rows)} was {start} to {end} ago"
    if feature.agg == "last" and spec.tables[feature.table].static:
        return subject
    words = AGGREGATIONS[feature.agg].words
    if column_type(spec, feature) == "flag" and not feature.per:
        words = words.replace("mean {}", "rate of {}")
    return words.format(subject, many=rows, one=singular(rows), q=feature.q, n=feature.n)


def _aggregate(spec: Spec, feature: Aggregate) -> str:
    parts = [_summary(spec, feature)]
    if feature.relative_to:
        parts.append(
            f"relative to {'everyone' if feature.relative_to == EVERYONE else f'its {plain(feature.relative_to)}'}"
        )
    if feature.same:
        parts.append(f"with the same {plain(feature.same)}")
    if feature.where:
        parts.append(f"where {_spoken(feature.where)}")
    if feature.via:
        parts.append(f"for the {plain(feature.via)}")
    if group := feature.by or feature.among:
        same = f"{'for' if feature.by else 'among those with'} the same {plain(group).removesuffix(' id')}"
        parts.append("across everyone" if group == EVERYONE else same)
    if feature.next:
        parts.append(f"in the next {feature.next.words}")
    elif feature.window and feature.offset:
        parts.append(f"in the {feature.window.words} that ended {_ago(feature)}")
    elif feature.window:
        parts.append(f"in the last {feature.window.words}")
    elif feature.offset:
        parts.append(f"until {_ago(feature)}")
    if feature.half_life:
        parts.append(f"(half-life {feature.half_life.phrase})")
    return " ".join(parts)


def _ago(feature: Aggregate) -> str:
    return f"{'1 ' if feature.offset.count == 1 else ''}{feature.offset.words} ago"


def as_yaml(features: Mapping[str, Feature]) -> str:
    """A `features` section that gives the same columns, a line each."""
    lines = ["auto_features: false", "features:"]
    for name, feature in features.items():
        settings = feature.model_dump(mode="json", exclude_defaults=True)
        description = {"description": settings.pop("description")} if feature.description else {}
        line = yaml.safe_dump(
            {name: settings | description}, default_flow_style=True, sort_keys=False, width=10**6, allow_unicode=True
        )
        lines.append(f"  {line.strip()[1:-1]}")
    return "\n".join(lines) + "\n"
