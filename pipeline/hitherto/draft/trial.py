"""Trying a draft with the readers and checks of a run, and repairing what they find."""

from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from hitherto.checks.traces import Finding, findings
from hitherto.clean import Cleaned, clean_tables
from hitherto.clean.sensitive import SensitiveCopies
from hitherto.draft.cutoffs import fitting_cutoffs
from hitherto.draft.found import FoundTable
from hitherto.draft.question import Question
from hitherto.draft.text import as_yaml
from hitherto.errors import InputError
from hitherto.features.rollups import history_of
from hitherto.spec import Spec
from hitherto.spec.base import as_list
from hitherto.spec.links import Field
from hitherto.validate import read_spec

MAX_TYPOS = 10


@dataclass
class Trial:
    """`run` changes the tables and the question in place, until a run would accept them."""

    top: dict[str, Any]
    tables: list[FoundTable]
    question: Question
    rollups: dict[str, Any] = field(default_factory=dict)
    cutoffs: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return as_yaml(self.top, self.tables, self.rollups, self.question, self.cutoffs)

    def run(self) -> None:
        """Each repair takes something out, so this ends."""
        while True:
            spec = read_spec(yaml.safe_load(self.text))
            try:
                if not self._repair(spec):
                    return
            except SensitiveCopies as error:
                self._mark_sensitive(error.copies)
            except InputError as error:
                if not self._ignore_typos(spec):
                    self.notes.append(f"A run will stop until this is put right: {error}")
                    return

    def _repair(self, spec: Spec) -> bool:
        """Whether anything was changed. If not, the cutoffs and the notes are those of the final draft."""
        cleaned = self._clean(spec)
        history = history_of(spec, {name: each.table for name, each in cleaned.items()})
        found = findings(history)
        if sum(self._take_out(finding, spec.entity) for finding in found):
            return True
        self.cutoffs = fitting_cutoffs(history)
        self.notes += [f"A run will stop until this is put right: {finding.message}" for finding in found]
        self.notes += [note for each in cleaned.values() for note in each.notes]
        if not self.cutoffs:
            self.notes.append("The outcomes span too few months for a backtest to say much.")
        return False

    def _table(self, name: str) -> FoundTable:
        return next(table for table in self.tables if table.name == name)

    def _clean(self, spec: Spec) -> dict[str, Cleaned]:
        raws = {}
        for table in self.tables:
            names = spec.tables[table.name].source_columns
            frame = table.raw.frame[list(names.values())].set_axis(list(names), axis=1)
            raws[table.name] = replace(table.raw, frame=frame)
        return clean_tables(spec, raws)

    def _mark_sensitive(self, copies: dict[Field, Field]) -> None:
        for copy, original in copies.items():
            column = self._table(copy.table).columns[copy.column]
            column.settings["sensitive"], column.comment = True, f"repeats {original}, so it never reaches a model"
            self.question.withhold(*copy)

    def _ignore_typos(self, spec: Spec) -> bool:
        """A few unreadable numbers become no value, so that their rows can stay. An outcome is never guessed at."""
        changed = False
        for table in self.tables:
            for name in table.of_type("number"):
                column = table.columns[name]
                if 0 < len(column.unreadable) <= MAX_TYPOS and f"{table.name}.{name}" != spec.predict.of:
                    missing = as_list(column.settings.get("missing", []))
                    column.settings["missing"] = [*missing, *column.unreadable.index]
                    column.unreadable, changed = column.unreadable[:0], True
        return changed

    def _take_out(self, finding: Finding, entity: list[str]) -> bool:
        """Leaves out the column, or all that the table says, unless the question needs it."""
        table = self._table(finding.table)
        if self.question.needs(table, finding.column):
            return False
        if finding.column is None:
            return self._empty(table, entity, f"is in a table that {finding.evidence}")
        if finding.known_with:
            table.columns[finding.column].settings["known"] = finding.known_with
        table.leave_out(finding.column, finding.evidence)
        self.question.withhold(table.name, finding.column)
        self._empty_children(table, entity)
        return True

    def _empty(self, table: FoundTable, entity: list[str], reason: str) -> bool:
        """Only the ids that name its rows stay. The rest become comments, for when it has been exported whole."""
        naming = [name for name in (*entity, table.settings.get("key")) if name in table.columns]
        others = [name for name in table.declared if name not in (naming or table.of_type("id")[:1])]
        for name in others:
            table.leave_out(name, reason)
        table.make_static()
        self._empty_children(table, entity)
        return bool(others)

    def _empty_children(self, parent: FoundTable, entity: list[str]) -> None:
        for table in self.tables:
            if table.parent == parent.name and not parent.time:
                self._empty(table, entity, f"took its time from {parent.name}, which has none now")
