"""The Python API."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hitherto.errors import InputError, suggest
from hitherto.spec import Spec, read_spec

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.clean import Cleaned
    from hitherto.history import History
    from hitherto.kinds.base import Kind


def load(source: str | Path | Mapping[str, Any], tables: "Mapping[str, pd.DataFrame] | None" = None) -> "Project":
    """The project in a YAML file, or in a dict of the same shape. A frame in `tables` replaces that table's source."""
    return Project(read_spec(source), tables)


class Project:
    """A spec and its data. Each source is read once, when it is first needed."""

    def __init__(self, spec: Spec, tables: "Mapping[str, pd.DataFrame] | None" = None) -> None:
        self.spec = spec
        self.frames = dict(tables or {})
        for name in self.frames:
            if name not in spec.tables:
                raise InputError(f'tables: the spec has no table "{name}". {suggest(name, spec.tables)}')

    @cached_property
    def cleaned(self) -> "dict[str, Cleaned]":
        from hitherto.clean import clean_tables
        from hitherto.ingest import read_table

        raws = {name: read_table(self.spec, name, self.frames.get(name)) for name in self.spec.tables}
        return clean_tables(self.spec, raws)

    @cached_property
    def history(self) -> "History":
        from hitherto.history import History

        return History(self.spec, {name: cleaned.table for name, cleaned in self.cleaned.items()})

    @cached_property
    def kind(self) -> "Kind":
        from hitherto.kinds import kind_of

        return kind_of(self.history)

    def features(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        """Any frame of entity and `as_of`: those rows, in that order, with their features."""
        return self.kind.with_features(rows)

    def labels(self, month: Any) -> "pd.DataFrame":
        """The rows of a cutoff such as "2024-01", with their labels as they are known now."""
        return self.kind.labels(self.kind.rows(self.history.calendar.cutoff(month)))
