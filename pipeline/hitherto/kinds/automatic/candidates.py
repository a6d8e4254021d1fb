"""The features that the declared tables suggest. A lower tier is tried first, and so survives a tight budget."""

import re
from typing import TYPE_CHECKING, Any

from hitherto.features.describe import many, one, plain
from hitherto.features.pivots import spread, value_counts
from hitherto.kinds.automatic.profile import LADDER, TableProfile, can_be_named, nearest_rung
from hitherto.kinds.automatic.related import add_occasions, add_tables_about
from hitherto.spec.duration import Duration
from hitherto.spec.expression import Expression
from hitherto.spec.features import EVERYONE, Aggregate, Derived, Feature, Formula
from hitherto.spec.links import entity_link, listing_tables
from hitherto.spec.rows import row_times

if TYPE_CHECKING:
    from hitherto.kinds.base import Kind

NUMBERS, NAMES, DATES = ("number", "flag"), ("id", "category"), ("date", "timestamp")
A_YEAR = Duration(1, "y")
PIVOT_VALUES = 6
SMALLEST_PIVOT_SHARE = 0.02


def candidates(past: "Kind") -> dict[str, Feature]:
    return Candidates(past).in_order()


class Candidates:
    def __init__(self, past: "Kind") -> None:
        self.past, self.history, self.spec = past, past.history, past.spec
        self.found: dict[str, tuple[float, Feature]] = {}
        self.horizon = past.horizon
        days = self.horizon.days if self.horizon else 0.0
        self.profiles = {name: TableProfile(self.history, name, days or 1.0) for name in self.spec.tables}
        self.linked = [profile for name, profile in self.profiles.items() if entity_link(self.spec, name)]

    def in_order(self) -> dict[str, Feature]:
        for part in ("month", "weekday", "hour"):
            self.add(1, [part], Derived(derive=part, of=row_times(self.spec)[1:]))
        for profile in self.profiles.values():
            if profile in self.linked or not profile.columns("id"):
                self.own_history(profile)
                add_occasions(self, profile)
        # A column that several tables have makes one group, from the table that knows it best.
        homes = sorted(
            self.linked,
            key=lambda table: (table.name == self.spec.row_table and bool(self.spec.given), len(table.rows)),
        )
        groups = {name: table for table in homes for name in table.columns(*NAMES) if not table.is_hidden(name)}
        for column, home in groups.items():
            if "." not in column:
                self.group(home, column)
        self.outcomes_of_group(EVERYONE, 2)
        return {name: feature for name, (_, feature) in sorted(self.found.items(), key=lambda item: item[1][0])}

    def add(self, tier: float, parts: list[Any], feature: Feature) -> str:
        name = re.sub(r"\W+", "_", "_".join(str(part) for part in parts if part)).strip("_")
        name = name if can_be_named(name) else f"_{name}"
        while self.found.setdefault(name, (tier, feature))[1] != feature:
            name += "_"
        return name

    def aggregate(self, tier: float, of: str, agg: str, label: str = "", **options: Any) -> str:
        feature = Aggregate(of=of, agg=agg, **options)
        length = feature.window or feature.half_life or feature.next
        parts = [of, label, agg, feature.n, "next" if feature.next else "", length]
        parts += ["before" if feature.offset else ""]
        for option in ("by", "via", "among", "same", "per", "relative_to"):
            parts += [option, group.rpartition(".")[2]] if (group := getattr(feature, option)) else []
        return self.add(tier, parts, feature)

    def formula(self, tier: float, parts: list[Any], text: str, description: str) -> None:
        """Never ahead of what it is worked out from."""
        expression = Expression.parse(text)
        tier = max(tier, *(self.found[name][0] for name in expression.names if name in self.found))
        self.add(tier, parts, Formula(expr=expression, description=description))

    def own_history(self, table: TableProfile) -> None:
        if not table.spec.static:
            self.timing(table, table.name)
        for column in table.columns(*DATES):
            if "." not in column:
                self.timing(table, f"{table.name}.{column}", table.spec.columns[column].known == "ahead")
        for column in table.columns(*NUMBERS):
            if table.holds_years(column):
                self.age(table, column)
            else:
                self.number(table, column)
        for column in table.columns(*NAMES):
            self.category(table, column)
        for column in table.columns("text"):
            self.aggregate(1, f"{table.name}.{column}", "last")

    def timing(self, table: TableProfile, of: str, is_fixed_ahead: bool = False) -> None:
        since, event, events = self.aggregate(0, of, "days_since"), one(self.spec, of), many(self.spec, of)
        if (table.spec.ahead and of == table.name) or is_fixed_ahead:
            self.aggregate(0, of, "days_until")
            self.aggregate(0, of, "count", next=self.horizon or table.windows[0])
        if not table.repeats:
            self.aggregate(3, of, "count")
            if self.horizon and self.horizon.days < A_YEAR.days < table.span_days / 2 and not is_fixed_ahead:
                self.aggregate(2, of, "anniversary")
                words = f"days since the anniversary of the {event}"
                self.formula(2, [of, "since_anniversary"], f"{since} % 365.25", words)
            return
        count, age = self.aggregate(0, of, "count"), self.aggregate(0, of, "days_since_first")
        if table.is_regular or of not in (table.name, self.spec.predict.of):
            self.aggregate(3, of, "count", window=table.windows[0])
            return
        for window in table.counting_windows:
            self.aggregate(1, of, "count", window=window)
        for half_life in table.counting_windows[:3] if of == table.name else ():
            self.aggregate(1.5, of, "decayed", half_life=half_life)
        gap = self.aggregate(1, of, "mean_gap")
        self.aggregate(2, of, "last_gap")
        self.aggregate(3, of, "count", window=table.windows[0], offset=table.windows[0])
        self.formula(2, [of, "overdue"], f"{since} / {gap}", f"days since the latest {event}, over the usual gap")
        self.formula(2, [of, "rate"], f"{count} / ({age} + {table.pace_days:.3g})", f"number of {events} a day")
        if self.horizon and table.name == self.spec.predict.table:
            self.own_pace(table, of, since, count, age)
        if of == table.name and table.spec.time in table.spec.columns:
            self.aggregate(2, f"{of}.{table.spec.time}", "distinct")

    def own_pace(self, table: TableProfile, of: str, since: str, count: str, age: str) -> None:
        """The outcome's events against the entity's own rate of them, as buy-till-you-die models have it.

        One usual gap is added to each length of time, and one event to each count, which steadies a short history.
        """
        gap, window = f"{table.pace_days:.3g}", table.windows[0]
        event, events = one(self.spec, of), many(self.spec, of)
        missed, silent = f"{since} * {count} / ({age} - {since} + {gap})", f"{since} / ({age} + {gap})"
        self.formula(1.5, [of, "missed"], missed, f"number of {events} missed since the latest, at its earlier rate")
        self.formula(2, [of, "silent_share"], silent, f"share of its history since the latest {event}")
        recent = self.aggregate(1, of, "count", window=window)
        usual = f"{count} * min({window.days:.4g} / ({age} + {gap}), 1)"
        words = f"{events} in the last {window.words}, over its usual number"
        self.formula(2, [of, "pace"], f"({recent} + 1) / ({usual} + 1)", words)

    def age(self, table: TableProfile, column: str) -> None:
        year = self.aggregate(0, f"{table.name}.{column}", "last")
        now = self.add(0, ["year"], Derived(derive="year"))
        self.formula(0, ["years_since", column], f"{now} - {year}", f"years since {plain(column)}")

    def number(self, table: TableProfile, column: str) -> None:
        of, (short, *longer) = f"{table.name}.{column}", table.windows
        last = self.aggregate(0, of, "last")
        if table.spec.ahead:
            self.aggregate(1, of, "sum", next=self.horizon or short)
        if not table.repeats:
            return
        is_outcome = of == self.spec.predict.of
        ahead = 1 if is_outcome else 0
        overall, first = self.aggregate(1 - ahead, of, "mean"), self.aggregate(3, of, "first")
        recent = [self.aggregate(1 - ahead, of, "mean", window=window) for window in (short, longer[0])]
        self.aggregate(2 - ahead, of, "mean", window=longer[-1])
        smooth = self.aggregate(1 - ahead, of, "ewm", half_life=short)
        for half_life in longer:
            self.aggregate(2 - ahead, of, "ewm", half_life=half_life)
        if is_outcome:
            self.aggregate(1, of, "ewm", half_life=short, relative_to=EVERYONE)
        self.aggregate(2 - ahead, of, "slope", window=longer[0])
        self.aggregate(2.5, of, "slope", window=longer[-1])
        self.aggregate(3, of, "change")
        self.aggregate(4 - 3 * ahead, of, "previous")
        name = plain(column)
        self.formula(2, [of, "drift"], f"{recent[0]} - {overall}", f"recent {name} against its own usual level")
        self.formula(3, [of, "trend"], f"{recent[0]} - {recent[1]}", f"recent {name} against the time before")
        self.formula(4, [of, "since_first"], f"{smooth} - {first}", f"recent {name} against its first value")
        self.formula(5, [of, "surprise"], f"{last} - {smooth}", f"latest {name} against its recent level")
        for agg, tier in (("sum", 2.5), ("std", 3), ("min", 3.5), ("max", 3.5), ("median", 5)):
            self.aggregate(tier - ahead, of, agg, window=longer[0])
            self.aggregate(tier + 1 - ahead, of, agg)
        self.aggregate(4, of, "sum", window=short)

    def category(self, table: TableProfile, column: str) -> None:
        of, values = f"{table.name}.{column}", table.values(column)
        if values.nunique() <= len(values) / 2:
            self.aggregate(0, of, "last")
        if not table.repeats:
            return
        self.aggregate(3, of, "distinct")
        self.aggregate(3, of, "changes", window=table.windows[1])
        self.aggregate(5, of, "entropy", window=table.windows[1])
        if not all(map(can_be_named, column.split("."))) or table.is_hidden(column):
            return
        counts = value_counts(self.history, table.name, column, self.history.complete_until)
        common = counts[counts >= SMALLEST_PIVOT_SHARE * counts.sum()].index[:PIVOT_VALUES]
        if counts[common].sum() < counts.sum() / 2:
            return
        is_label = column in table.columns("id")
        for rank, (name, each) in enumerate(
            spread(column, Aggregate(of=of, agg="count", pivot=column), list(common)).items()
        ):
            tier = 2 + rank / 2 + 2 * is_label
            self.aggregate(tier, table.name, "share", name, where=each.where, window=table.windows[-1])
            self.aggregate(tier + 0.5, table.name, "count", name, where=each.where, window=table.windows[0])
            self.aggregate(tier + 1, table.name, "share", name, where=each.where, window=table.windows[-2])
            self.aggregate(tier + 1.5, table.name, "days_since", name, where=each.where)

    def group(self, home: TableProfile, column: str) -> None:
        """What the others in the entity's group have done, and where it stands among them."""
        group, declared, values = f"{home.name}.{column}", home.spec.columns[column], home.values(column)
        is_given = home.name == self.spec.row_table and column in self.spec.given
        if not is_given and not home.is_lasting(column):
            return
        add_tables_about(self, home, column)
        if not 1 < values.nunique() <= len(values) / 2:
            return
        self.outcomes_of_group(group, 0.5 if is_given else 1.5)
        if is_given:
            self.given(home, column)
        if self.spec.population and not is_given:
            self.aggregate(3, listing_tables(self.spec)[0], "headcount", by=group)

        for table in self.linked:
            has_group = column in table.columns(*NAMES)
            for number in table.columns(*NUMBERS):
                of = f"{table.name}.{number}"
                if declared.to and table.repeats and entity_link(self.spec, declared.to) and len(self.spec.entity) == 1:
                    self.aggregate(3, of, "last", via=group)
                if has_group and not table.spec.static and not table.is_hidden(column):
                    tier = 1.5 if table.is_hidden(number) else 2.5 if declared.type == "id" else 4
                    for half_life in self.group_half_lives(table, group):
                        self.aggregate(tier, of, "ewm", by=group, half_life=half_life)
                if self.spec.population and not table.is_hidden(number) and "." not in number:
                    self.aggregate(3.5 if table is home else 5.5, of, "percentile", among=group)

    def given(self, table: TableProfile, column: str) -> None:
        """What the entity's past says about the row's own category: who inspects it, or what is ordered."""
        last, of = self.aggregate(0, f"{table.name}.{column}", "last"), self.spec.predict.of
        if table.repeats and can_be_named(column):
            self.formula(
                1, [column, "as_before"], f"{column} == {last}", f"whether the {plain(column)} is as last time"
            )
            self.aggregate(2, table.name, "count", same=column)
        if table.repeats and of.partition(".")[2] in table.columns(*NUMBERS) and table.name == self.spec.predict.table:
            self.aggregate(1, of, "mean", same=column)
            self.aggregate(1, of, "last", relative_to=column)
            self.aggregate(1, of, "mean", relative_to=column)
            self.aggregate(1, of, "ewm", half_life=table.windows[0], relative_to=column)

    def group_windows(self, table: TableProfile) -> list[Duration]:
        """A group has many more events than one entity, so it can do with shorter windows."""
        longest = min(nearest_rung(A_YEAR.days), LADDER.index(table.windows[-1]))
        return [LADDER[longest - 1], LADDER[longest]]

    def group_half_lives(self, table: TableProfile, group: str) -> list[Duration]:
        """A decaying mean is never empty between seasons, so it can be shorter still. A busy group's is very short."""
        shortest = LADDER.index(self.group_windows(table)[0]) - 1
        usual, column = LADDER[max(shortest, 0) : shortest + 2], group.partition(".")[2]
        if column and column not in table.columns(*NAMES):
            return usual
        quickest = table.quickest_half_life(column or None)
        return [quickest, *usual] if quickest.days < usual[0].days else usual

    def outcomes_of_group(self, group: str, tier: float) -> None:
        question, exits = self.spec.predict, self.spec.exits
        table = self.profiles[question.table]
        names = [question.column, *(question.where.names if question.where else ())]
        if any(table.spec.columns[name].sensitive for name in names if name in table.spec.columns):
            return
        short, long = self.group_windows(table)
        among = "across everyone" if group == EVERYONE else f"for the same {plain(group).removesuffix(' id')}"
        options: dict[str, Any] = {"by": group, "where": question.where}
        if question.column in table.columns(*NUMBERS):
            for half_life in self.group_half_lives(table, group):
                self.aggregate(tier, question.of, "ewm", half_life=half_life, **options)
            for window in (long, None):
                self.aggregate(tier, question.of, "mean", window=window, **options)
            self.aggregate(tier + 2, question.of, "std", window=long, **options)
        elif question.column in table.columns(*NAMES):
            self.aggregate(tier, question.of, "mode", window=long, **options)
        elif exits and question.of == exits.of:
            self.aggregate(tier, question.of, "attrition", window=short, **options)
            now = self.aggregate(tier, question.of, "attrition", window=long, **options)
            before = self.aggregate(tier + 1, question.of, "attrition", window=long, offset=long, **options)
            self.formula(tier + 1, [now, "rise"], f"{now} - {before}", f"rise in attrition {among}")
        else:
            count = self.aggregate(tier + 1, question.of, "count", window=short, **options)
            size = self.aggregate(tier + 1, listing_tables(self.spec)[0], "headcount", by=group)
            self.formula(tier, [count, "a_head"], f"{count} / {size}", f"{many(self.spec, question.of)} a head {among}")
