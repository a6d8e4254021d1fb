"""Checks the spec's `derive` lines, before any data is read."""

from typing import Any

from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS
from hitherto.catalog.options import options_of, read_options
from hitherto.errors import suggest
from hitherto.spec.base import SpecError
from hitherto.spec.features import Derived
from hitherto.spec.root import Spec

Place = tuple[str, ...]
COLUMN_TYPES = {"key": ("id", "category", "text"), "latitude": ("number",), "longitude": ("number",)}


def check_derivations(spec: Spec) -> None:
    for name, line in spec.features.items():
        if isinstance(line, Derived):
            _check(spec, line, ("features", name))


def _check(spec: Spec, line: Derived, place: Place) -> None:
    if line.derive not in DERIVATIONS:
        hint = f"Write encode: {line.derive}." if line.derive in ENCODERS else suggest(line.derive, DERIVATIONS)
        raise SpecError((*place, "derive"), f'"{line.derive}" is not a derivation. {hint}')
    entry = DERIVATIONS[line.derive]
    declared = options_of(entry.compute)
    options = {name: option.default for name, option in declared.items()}
    options |= read_options(entry.compute, line.options, place)

    roles = list(entry.takes)
    if "to" in options:
        counts = [len(roles) if options["to"] is None else entry.least]
    else:
        counts = [0 if roles[0] == "time" else entry.least, *range(entry.least, len(roles) + 1)]
    if len(line.of) not in counts:
        alternative = f", or of: [{', '.join(roles[: entry.least])}] with the option to" if "to" in options else ""
        raise SpecError(
            (*place, "of"), f"{line.derive} got {len(line.of)} inputs. Write of: [{', '.join(roles)}]{alternative}."
        )
    if "dates" in options and not options["dates"] and not options["table"]:
        raise SpecError(place, f"{line.derive} has no dates. Write dates: [2024-11-29], or table: table.column.")
    if "country" in options:
        _check_holidays(options["country"], options["region"], options["named"], place)
    if "table" in options and (options["table"] or "dates" not in options):
        _check_table(spec, options, place)


def _check_holidays(country: str, region: str | None, named: str | None, place: Place) -> None:
    from holidays import country_holidays, list_supported_countries

    try:
        calendar = country_holidays(country, region, range(2000, 2031) if named else None, language="en_US")
    except NotImplementedError:
        known = list_supported_countries(include_aliases=False)
        option, value, choices = ("region", region, known[country]) if country in known else ("country", country, known)
        hint = suggest(str(value).upper(), choices)[:120]
        raise SpecError((*place, option), f'no holidays are known for "{value}". Use an ISO code. {hint}') from None
    if named and not any(named.lower() in name.lower() for name in calendar.values()):
        hint = suggest(named, sorted(set(calendar.values())))
        raise SpecError((*place, "named"), f'no holiday there has "{named}" in its name. {hint}')


def _check_table(spec: Spec, options: dict[str, Any], place: Place) -> None:
    name, _, column = str(options["table"]).partition(".")
    here = (*place, "table")
    if name not in spec.tables:
        raise SpecError(here, f'there is no table "{name}". {suggest(name, spec.tables)}')
    table = spec.tables[name]
    if not table.static or spec.tables[spec.origin(name)].versioned:
        raise SpecError(here, f'"{name}" changes over time. Use a table with static: true, or an agg feature.')
    if "key" not in options and set(spec.entity) & set(table.columns):
        raise SpecError(
            here, f'"{name}" lists the entities, some before they existed. Use a table of fixed references.'
        )
    if not column and "latitude" not in options:
        raise SpecError(here, f"name one of its columns, as {name}.column.")

    read = [(option, options[option], types) for option, types in COLUMN_TYPES.items() if option in options]
    if column:
        values = ("date", "timestamp") if "dates" in options else ("number", "flag", "category", "id", "text")
        read.append(("table", column, values))
    for option, label, types in read:
        at, declared = (*place, option), table.columns.get(label)
        if declared is None:
            raise SpecError(at, f'table "{name}" has no column "{label}". {suggest(label, table.columns)}')
        if declared.sensitive:
            raise SpecError(at, f'"{name}.{label}" is sensitive, and may not reach a model. Use another column.')
        if declared.type not in types:
            raise SpecError(at, f'"{name}.{label}" is a {declared.type}. Use a column of type {" or ".join(types)}.')
        if declared.lookup:
            raise SpecError(at, f'"{name}.{label}" is a lookup. Name the table that it comes from.')
    for label in [label for _, label, _ in read] + list(table.where.names if table.where else ()):
        if label in table.columns and table.hidden_with(label):
            raise SpecError(
                here,
                f'"{name}.{label}" is hidden until a date has passed. If it is fixed in advance, say known: ahead.',
            )
