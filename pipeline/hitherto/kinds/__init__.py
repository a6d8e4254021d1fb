"""The kinds of problem. Each supplies its rows, labels, metrics and models."""

from typing import TYPE_CHECKING

from hitherto.catalog.kinds import KINDS

if TYPE_CHECKING:
    from hitherto.history import History
    from hitherto.kinds.base import Kind


def kind_of(history: "History") -> "Kind":
    return KINDS[history.spec.predict.kind].build(history)
