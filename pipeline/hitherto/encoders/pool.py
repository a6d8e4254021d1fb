"""The columns that exist while a spec's encoders are fitted, one line after another."""

from fnmatch import fnmatchcase

from hitherto.catalog.encoders import Encoder, is_pattern
from hitherto.encoders.columns import Columns
from hitherto.errors import InputError, suggest


class ColumnPool:
    def __init__(self, features: Columns) -> None:
        self.columns = features
        """Every column so far, replaced or not."""
        self.types = features.types
        self.live = [name for name, kind in self.types.items() if kind != "date"]
        """The columns that would reach the model now."""
        self.groups = {name: [name] for name in self.types}
        """The columns that each feature's name stands for."""
        self.sources = dict(self.groups)
        self.scaled: set[str] = set()

    def resolve(self, wanted: list[str], entry: Encoder) -> list[str]:
        """The columns that `of` means. A name reaches any feature above; a pattern, only those that are left."""
        found: list[str] = []
        for word in wanted:
            if word in self.groups:
                found += self._named(word, entry)
            elif is_pattern(word):
                matched = {column for name, group in self.groups.items() if fnmatchcase(name, word) for column in group}
                if not entry.sparse:
                    matched &= set(self.columns.frame.columns)
                found += [column for column in self.live if column in matched and self.types[column] in entry.matches]
            else:
                raise InputError(f'there is no feature "{word}". {suggest(word, self.groups)[:200]}')
        return list(dict.fromkeys(found))

    def _named(self, name: str, entry: Encoder) -> list[str]:
        for column in self.groups[name]:
            if self.types[column] not in entry.takes:
                raise InputError(
                    f'"{column}" is a {self.types[column]}, and {entry.build.__name__} takes a '
                    f"{' or '.join(entry.takes)}. Choose another encoder, or change the column's type."
                )
        return self.groups[name]

    def add(self, made: Columns, origins: list[list[str]], scaled: bool) -> None:
        types = made.types
        self.sources |= zip(types, self.traced(origins), strict=True)
        self.types |= types
        self.scaled.update(types if scaled else ())
        self.columns = self.columns.beside(made)

    def replace(self, inputs: list[str], name: str, outputs: list[str]) -> None:
        gone = set(inputs)
        self.groups[name] = outputs
        self.live = list(dict.fromkeys([column for column in self.live if column not in gone] + outputs))

    def traced(self, origins: list[list[str]]) -> list[list[str]]:
        """The stored features behind each list of columns. Thousands of outputs may share one long list."""
        shared = {id(columns): columns for columns in origins}
        traced = {
            key: list(dict.fromkeys(source for column in columns for source in self.sources[column]))
            for key, columns in shared.items()
        }
        return [traced[id(columns)] for columns in origins]
