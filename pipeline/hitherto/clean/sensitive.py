"""Finds columns that repeat a `sensitive` one under another name or in another table, by their values."""

import pandas as pd

from hitherto.errors import InputError
from hitherto.spec import Spec
from hitherto.spec.links import Field, entity_link
from hitherto.time.table import Table

MAX_ROWS = 20_000
MIN_ENTITIES = 20
MAX_CLASSES = 30
# The share of a guess's mistakes that a copy puts right. Copies that were typed twice differ here and there.
AGREEMENT = 0.9
RANK_CORRELATION = 0.99


class SensitiveCopies(InputError):
    def __init__(self, copies: dict[Field, Field]) -> None:
        super().__init__(copies)
        self.copies = copies

    def __str__(self) -> str:
        return "\n".join(
            f"tables.{copy.table}.columns.{copy.column}: its values repeat those of {original}, which is "
            "sensitive, so it may not reach a model either. Say `sensitive: true` here too, or remove it."
            for copy, original in self.copies.items()
        )


def refuse_sensitive_copies(spec: Spec, tables: dict[str, Table]) -> None:
    if copies := sensitive_copies(spec, tables):
        raise SensitiveCopies(copies)


def sensitive_copies(spec: Spec, tables: dict[str, Table]) -> dict[Field, Field]:
    """Each column that is not sensitive but should be, and the one that it copies."""
    copies = {}
    for name, table in tables.items():
        for column in (column for column in table.frame if table.spec.columns[column].sensitive):
            for other in tables.values():
                theirs, ours = _paired(spec, table, column, other)
                for each in theirs if len(ours) >= MIN_ENTITIES else ():
                    if _could_reach_a_model(spec, other, each) and _is_copy(theirs[each], ours):
                        copies[Field(other.name, each)] = Field(name, column)
    return copies


def _could_reach_a_model(spec: Spec, table: Table, column: str) -> bool:
    placing = (*spec.entity, *entity_link(spec, table.name).values(), *table.spec.key, table.spec.time)
    is_label = f"{table.name}.{column}" == spec.predict.of
    declared = table.spec.columns[column]
    return not (declared.sensitive or declared.expr or column in placing or is_label)


def _paired(spec: Spec, table: Table, column: str, other: Table) -> tuple[pd.DataFrame, pd.Series]:
    """One row of `other` for each entity, and that entity's sensitive value."""
    ours, theirs = (list(entity_link(spec, each.name).values()) for each in (table, other))
    are_linked = ours and entity_link(spec, table.name).keys() == entity_link(spec, other.name).keys()
    if not are_linked or not (set(ours) <= set(table.frame) and set(theirs) <= set(other.frame)):
        return pd.DataFrame(), pd.Series()
    originals = table.frame.dropna(subset=column).drop_duplicates(ours)
    rows = other.frame.drop_duplicates(theirs).head(MAX_ROWS)
    at = pd.MultiIndex.from_frame(originals[ours]).get_indexer(pd.MultiIndex.from_frame(rows[theirs]))
    return rows[at >= 0].reset_index(drop=True), originals[column].iloc[at[at >= 0]].reset_index(drop=True)


def _is_copy(values: pd.Series, original: pd.Series) -> bool:
    """Whether the two are equal, or each tells the other: "f" and "m" beside 0 and 1, or an age beside a birth date."""
    values, original = values.dropna(), original[values.notna()]
    if len(values) < MIN_ENTITIES or min(values.nunique(), original.nunique()) < 2:
        return False
    if max(values.nunique(), original.nunique()) <= min(MAX_CLASSES, len(values) / 5):
        counts = pd.crosstab(values, original).to_numpy()
        return all(_agrees(each.max(axis=1).sum(), each.sum(axis=0).max(), len(values)) for each in (counts, counts.T))
    if values.dtype.kind in "fM" and original.dtype.kind in "fM":
        return bool(abs(values.rank().corr(original.rank())) >= RANK_CORRELATION)
    equal = (values.astype("str") == original.astype("str")).sum()
    return _agrees(equal, original.value_counts().max(), len(values))


def _agrees(right: int, by_guessing: int, rows: int) -> bool:
    """Goodman and Kruskal's lambda. A class of a few rows could agree by chance."""
    return bool(rows - by_guessing >= MIN_ENTITIES / 4 and right - by_guessing >= AGREEMENT * (rows - by_guessing))
