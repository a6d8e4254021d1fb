"""Features in words, and as YAML to edit."""

from collections.abc import Mapping

import yaml

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.spec import Spec
from hitherto.spec.features import EVERYONE, Aggregate, Derived, Encoded, Feature, Formula, inputs_of


def describe_all(spec: Spec, features: Mapping[str, Feature]) -> dict[str, str]:
    """A phrase for each feature and each given column."""
    phrases = {name: _plain(name) for name in spec.given}
    for name, feature in features.items():
        phrases[name] = describe(feature, phrases)
    return phrases


def describe(feature: Feature, phrases: Mapping[str, str]) -> str:
    if feature.description:
        return feature.description
    if isinstance(feature, Aggregate):
        return _aggregate(feature)
    if isinstance(feature, Formula):
        return str(feature.expr)
    inputs = [phrases.get(name, _plain(name)) for name in inputs_of(feature)]
    if isinstance(feature, Derived):
        from hitherto.features.derived import describe as describe_derived

        return describe_derived(feature, inputs)
    if isinstance(feature, Encoded):
        return f"{_plain(feature.encode)} of {', '.join(inputs) or 'the features'}"
    return f"{feature.python} of {_plain(feature.of)}"


def _plain(name: str) -> str:
    return name.rpartition(".")[2].replace("_", " ")


def _aggregate(feature: Aggregate) -> str:
    subject = f"{_plain(feature.column)} in {_plain(feature.table)}" if feature.column else _plain(feature.table)
    if feature.per:
        unit = _plain(feature.per).removesuffix(" id")
        subject = f"{_plain(feature.column)} per {unit}" if feature.column else f"{subject}, one per {unit},"
    half_life = feature.half_life.words if feature.half_life else ""
    parts = [AGGREGATIONS[feature.agg].words.format(subject, q=feature.q, n=feature.n, half_life=half_life)]
    if feature.range:
        parts = [f"whether the latest of {subject} was {feature.range[0]} to {feature.range[1]} ago"]
    if feature.relative_to:
        parts.append(
            f"relative to {'everyone' if feature.relative_to == EVERYONE else f'its {_plain(feature.relative_to)}'}"
        )
    if feature.same:
        parts.append(f"with the same {_plain(feature.same)}")
    if feature.where:
        parts.append(f"where {feature.where}")
    if feature.via:
        parts.append(f"for the {_plain(feature.via)}")
    if group := feature.by or feature.among:
        parts.append("across everyone" if group == EVERYONE else f"within the same {_plain(group)}")
    if feature.next:
        parts.append(f"in the next {feature.next.words}")
    elif feature.window and feature.offset:
        parts.append(f"in the {feature.window.words} that ended {_ago(feature)}")
    elif feature.window:
        parts.append(f"in the last {feature.window.words}")
    elif feature.offset:
        parts.append(f"until {_ago(feature)}")
    return " ".join(parts).removesuffix(",")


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
