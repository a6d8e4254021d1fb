"""Where a stage's cutoffs are built. Outcomes are the same anywhere, and only the runner writes them."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol, Self

import pandas as pd

from hitherto.history import History
from hitherto.kinds import kind_of
from hitherto.kinds.base import Kind
from hitherto.runner.builder import Builder, Outcome
from hitherto.runner.graph import BuildGraph
from hitherto.spec.features import Feature

Outcomes = Generator[tuple[str, Outcome], None, None]


class Executor(Protocol):
    def build(self, builder: Builder, stage: str, keys: list[str]) -> Outcomes:
        """The outcome of each cutoff. None of them may need another."""

    def close(self) -> None:
        """Ends what the executor started."""


@dataclass(frozen=True)
class Snapshot:
    """The clean tables and what was chosen from them: all that another process needs, apart from the store."""

    history: History
    cutoffs: list[pd.Timestamp]
    score_from: pd.Timestamp
    feature_lists: dict[pd.Timestamp, dict[str, Feature]]
    graph: BuildGraph

    @classmethod
    def of(cls, kind: Kind, graph: BuildGraph) -> Self:
        return cls(kind.history, kind.cutoffs, kind.score_from, kind.feature_lists, graph)

    def kind(self) -> Kind:
        kind = kind_of(self.history)
        kind.cutoffs, kind.score_from, kind.feature_lists = self.cutoffs, self.score_from, self.feature_lists
        return kind


def outcome_of(builder: Builder, stage: str, key: str) -> Outcome:
    return next(builder.build(stage, [key]))[1]
