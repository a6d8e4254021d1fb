"""The `tables` section: where each table comes from, its columns, and when its values are known."""

from graphlib import CycleError, TopologicalSorter
from typing import Literal, Self

from pydantic import Field, model_validator

from hitherto.errors import suggest
from hitherto.spec.base import OneOrMany, Section, SpecError, placed_at
from hitherto.spec.columns import DATES, SUMMARY_SETTINGS, Column, ColumnType, Spelling
from hitherto.spec.covers import Covers
from hitherto.spec.duration import NO_TIME, Duration, Length
from hitherto.spec.expression import Expression
from hitherto.spec.features import Aggregate


class Rollup(Section):
    of: str
    """The table whose rows are grouped."""
    by: OneOrMany[str] = Field(min_length=1)
    """The columns whose values a group's rows share. They become the roll-up's key."""


class TableSpec(Section):
    rollup: Rollup | None = None
    """In place of a source: a row for each group of another table's rows, from the group's first row on."""
    source: str | None = None
    """A file, pattern or folder, by its path or URL, or a SQLAlchemy URL. `${VAR}` is read from the environment."""
    table: str | None = None
    """The database table or view, as `name` or `schema.name`."""
    query: str | None = None
    """A SELECT statement, in place of `table`."""
    cursor: str | None = None
    """A column that grows as rows are added to a database table. Later runs fetch only the new rows."""
    sheet: Spelling | None = None
    """A workbook's sheet or a zip's file, or a pattern (`Sales *`). Default: the sheet with the declared columns."""
    encoding: str = "utf-8"
    """The encoding of a CSV file, such as `cp1252` or `utf-16`."""
    asset: str | None = None
    """The Dagster asset that writes this source."""
    time: str | None = None
    """The column that says when a row happens, or `parent.column` to take it from the row that an id points to."""
    period: Length | None = None
    """How long a row covers, from its time. It is known when that period ends."""
    recorded: str | None = None
    """The column that says when a row was entered."""
    delay: Duration = NO_TIME
    """How long rows take to arrive."""
    ahead: bool | Length = False
    """A table of plans. With `true` a row is known from `recorded` alone, and with `28d` that long before its time."""
    static: bool = False
    """In place of `time`: you vouch that the table never changes."""
    key: OneOrMany[str] = Field(default_factory=list)
    """The columns that identify a row. With `recorded`, rows that share them are revisions."""
    duplicates: Literal["first", "last"] | None = None
    """Which copy stands where rows share a key and differ. Without this or `recorded`, such rows are an error."""
    snapshots: bool | str = False
    """Each file is the whole table on the date in its name. Or name the column that holds the export's date."""
    keep_history: bool = False
    """Each run keeps the rows that changed, as revisions known from that run on."""
    deleted: str | None = None
    """The flag column that marks a revision as a deletion."""
    where: Expression | None = None
    """Only the rows that match."""
    covers: Covers = Field(default_factory=Covers)
    """The time that the rows cover, in place of what is inferred from them."""
    max_bad_share: float = Field(0.05, ge=0, le=1)
    """The share of bad rows past which the run stops."""
    columns: dict[str, Column] = Field(min_length=1)
    """The columns to read, each by its name: a type alone, or settings. No other column is read."""

    @model_validator(mode="after")
    def _columns_fit_the_table(self) -> Self:
        if self.rollup and (stray := self.model_fields_set - {"rollup", "where", "columns"}):
            raise SpecError((min(stray),), f'a roll-up takes its rows and times from "{self.rollup.of}". Remove this.')
        for name, column in self.columns.items():
            if self.rollup and not (column.agg or column.expr or column.lookup):
                raise SpecError(("columns", name), "a roll-up has `by` and the time already. Others need an `agg`.")
            if column.agg and not self.rollup:
                raise SpecError(("columns", name, "agg"), "is for a roll-up. Give the table `rollup: {of:, by:}`.")
        return self

    @model_validator(mode="after")
    def _settings_fit_each_other(self) -> Self:
        if self.rollup:
            return self
        if not (self.static or self.time or self.versioned):
            raise SpecError(("time",), "name the column that says when a row happens, or say static: true.")
        for setting in ("time", "period", "recorded", "delay", "ahead", "snapshots"):
            if self.static and getattr(self, setting):
                raise SpecError((setting,), f"a static table has no {setting}. Remove this, or static: true.")
        if self.table and self.query:
            raise SpecError(("query",), "a source has a table or a query, not both. Remove one.")
        if self.cursor and not (self.table or self.query):
            raise SpecError(("cursor",), "is for a database table or query. Remove it.")
        if self.ahead is True and not (self.recorded or self.snapshots):
            raise SpecError(
                ("ahead",), "needs recorded, the column that says when a plan was made; or write ahead: 28d."
            )
        if self.duplicates and (not self.key or self.recorded):
            raise SpecError(("duplicates",), "is for a table with a key and no recorded column. Remove it.")
        if self.deleted and not (self.key and self.recorded):
            raise SpecError(("deleted",), "marks a revision, so the table needs key and recorded. Add them.")
        if self.period and self.parent:
            raise SpecError(("period",), f'the rows take their time from "{self.parent}". Set the period there.')
        if not self.source_columns:
            raise SpecError(("columns",), "none is read from the source. Declare one that is.")
        return self

    @model_validator(mode="after")
    def _history_has_one_source(self) -> Self:
        if self.snapshots and self.keep_history:
            raise SpecError(("keep_history",), "snapshots are the table's history already. Remove one of the two.")
        if self.snapshots is True and (self.table or self.query):
            raise SpecError(("snapshots",), "a database has no file names. Name the column with the export's date.")
        if self.vanished and not (self.versioned and self.key):
            raise SpecError(
                ("columns", self.vanished), "vanished needs the table's key, and snapshots or keep_history."
            )
        if self.period and not self.time:
            raise SpecError(("period",), "starts at a row's time. Name that column under time.")
        return self

    @model_validator(mode="after")
    def _settings_name_columns(self) -> Self:
        """A roll-up is checked once it has the columns that it takes from its source."""
        return self if self.rollup else self.check_names()

    def check_names(self) -> Self:
        self._check_inputs()
        if self.parent and not self.parent_link:
            raise SpecError(("time",), f"needs a column that points to that table: {{type: id, to: {self.parent}}}.")
        roles = [
            ("time", self.parent_link or self.time, ("id",) if self.parent else DATES),
            ("recorded", self.recorded, DATES),
            ("snapshots", self.export_date, DATES),
            ("deleted", self.deleted, ("flag",)),
            *(("key", name, ()) for name in self.key),
        ]
        for setting, name, types in roles:
            if name:
                self._check_column((setting,), name, types)
                if self.hidden_with(name):
                    fix = "Mark it known: ahead" if self.columns[name].is_date else "Remove its known setting"
                    raise SpecError((setting,), f'"{name}" must be known with its row. {fix}, or name another column.')
        if self.cursor:
            self._check_column(("cursor",), self.cursor, ("id", "number", *DATES))
            if self.cursor not in self.source_columns:
                raise SpecError(("cursor",), f'"{self.cursor}" is not one column of the source. Name one that is.')
        for name, column in self.columns.items():
            if column.known and column.known != "ahead":
                self._check_known(name, column.known)
        return self

    def _check_known(self, name: str, known: Duration | str) -> None:
        place = ("columns", name, "known")
        if name in (self.time, self.recorded, self.export_date):
            raise SpecError(place, "this column says when its row is known. Remove this.")
        if isinstance(known, Duration):
            if self.static:
                raise SpecError(place, "a static table has no time to count from. Name a date column.")
            return
        if known not in self.columns and known[0].isdigit():
            with placed_at(*place):
                Duration.parse(known)
        self._check_column(place, known, DATES)
        if known != name and (self.lag(known) or self.hidden_with(known) not in (None, known)):
            raise SpecError(place, f'"{known}" is itself hidden. Write known: {self.columns[known].known}.')

    def _check_inputs(self) -> None:
        for name, column in self.columns.items():
            for other in column.expr.names if column.expr else ():
                if other not in self.columns:
                    hint = f"{suggest(other, self.columns)} Text goes in quotes: '{other}'."
                    hint = "Declare it here as a `lookup`, and name that." if "." in other else hint
                    raise SpecError(("columns", name, "expr"), f'this table has no column "{other}". {hint}')
        try:
            _ = self.computed
        except CycleError as error:
            circle = error.args[1][::-1]
            message = f"depends on itself: {' -> '.join(circle)}. Break the circle."
            raise SpecError(("columns", circle[0], "expr"), message) from None
        for setting in ("time", "recorded"):
            for other in self.inputs_of(name := getattr(self, setting)):
                if self.columns[other].known not in (None, "ahead"):
                    raise SpecError(
                        (setting,), f'"{name}" is computed from "{other}", which is not known with its row.'
                    )

    def _check_column(self, place: tuple[str, ...], name: str, types: tuple[str, ...]) -> None:
        if name not in self.columns:
            raise SpecError(place, f'"{name}" is not among this table\'s columns. {suggest(name, self.columns)}')
        if self.columns[name].lookup:
            raise SpecError(place, f'"{name}" is a lookup. Name a column that the source has.')
        if self.columns[name].expr and not self.is_from_source(name):
            raise SpecError(place, f'"{name}" is computed from another table. Name a column that the source gives.')
        if types and self.columns[name].type not in types:
            raise SpecError(place, f'"{name}" has type {self.columns[name].type}. It must be {" or ".join(types)}.')

    @property
    def versioned(self) -> bool:
        """Whether the rows' revisions come from comparing exports."""
        return bool(self.snapshots or self.keep_history)

    @property
    def export_date(self) -> str | None:
        """The column that says which snapshot a row is in, where the files' names do not."""
        return self.snapshots if isinstance(self.snapshots, str) else None

    @property
    def vanished(self) -> str | None:
        return next((name for name, column in self.columns.items() if column.vanished), None)

    @property
    def parent(self) -> str | None:
        """The table that the rows take their time from, if any."""
        return self.time.partition(".")[0] if self.time and "." in self.time and self.time not in self.columns else None

    @property
    def parent_link(self) -> str | None:
        """The id column that points to `parent`."""
        return next((name for name, column in self.columns.items() if column.to and column.to == self.parent), None)

    @property
    def source_columns(self) -> dict[str, str]:
        """For each column or part of one that is read from the source, its name there."""
        names: dict[str, str] = {}
        for name, column in self.columns.items():
            if not (self.rollup or column.lookup or column.value or column.vanished or column.expr):
                names |= self.parts_of(name) or {name: str(column.source_name or name)}
        return names

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: column.type for name, column in self.columns.items()}

    @property
    def computed(self) -> list[str]:
        """The columns that have an `expr`, each after those that it reads."""
        graph = {name: column.expr.names for name, column in self.columns.items() if column.expr}
        return [name for name in TopologicalSorter(graph).static_order() if name in graph]

    def inputs_of(self, name: str | None) -> list[str]:
        """The columns that a column is computed from, directly or through others."""
        found: dict[str, bool] = {}
        waiting = [name] if name in self.columns else []
        while waiting:
            expr = self.columns[waiting.pop()].expr
            new = [other for other in (expr.names if expr else ()) if other not in found]
            found |= dict.fromkeys(new, True)
            waiting += new
        return list(found)

    def is_from_source(self, name: str) -> bool:
        """Whether the table's own source is enough to give the column its values."""
        inputs = [self.columns[each] for each in (name, *self.inputs_of(name))]
        return not self.rollup and not any(each.lookup or (each.vanished and inputs[0].expr) for each in inputs)

    def summary(self, name: str) -> Aggregate:
        """A roll-up's column, as an aggregate of its source."""
        assert self.rollup
        column = self.columns[name]
        settings = {setting: getattr(column, setting) for setting in SUMMARY_SETTINGS}
        return Aggregate(**settings | {"of": ".".join(filter(None, (self.rollup.of, column.of)))})

    def parts_of(self, name: str) -> dict[str, str]:
        """The parts of a column, under names of their own."""
        return {f"{name} ({part})": part for part in self.columns[name].parts}

    def lag(self, name: str | None) -> Duration:
        """How long after its row's time the column `name` is known, where it says so."""
        known = self.columns[name].known if name in self.columns else None
        return known if isinstance(known, Duration) else NO_TIME

    def when_seen(self, clock: str) -> str:
        """In words, the time of a column that others are hidden with."""
        if len(clocks := self.clocks_of(clock)) > 1:
            return " and ".join(
                sorted(f"{self.lag(each)} after its row" if self.lag(each) else each for each in clocks)
            )
        return f"{lag} after its row" if (lag := self.lag(clock)) else clock

    def clocks_of(self, name: str) -> set[str]:
        """All that must pass before a column can be seen. A computed one waits for each of its inputs."""
        return {clock for each in (name, *self.inputs_of(name)) if (clock := self._own_clock(each))}

    def hidden_with(self, name: str) -> str | None:
        """The column whose time must come before the column `name` can be seen, if any (time rule 5).

        That is a date, or among the columns that share a lag, the first. A computed column that waits for several
        has a time of its own, the latest of them.
        """
        clocks = self.clocks_of(name)
        return name if len(clocks) > 1 else next(iter(clocks), None)

    def _own_clock(self, name: str) -> str | None:
        column = self.columns[name]
        if lag := self.lag(name):
            alike = (other for other, each in self.columns.items() if self.lag(other) == lag and not each.is_date)
            return name if column.is_date else next(alike)
        if column.known == "ahead" or name in (self.time, self.recorded, self.export_date):
            return None
        is_part_of_time = name in (*self.inputs_of(self.time), *self.inputs_of(self.recorded))
        must_pass = column.is_date and not column.expr and not is_part_of_time
        return str(column.known) if column.known else name if must_pass else None
