"""Drafting a spec from files or a database, behind `hitherto init`."""

from typing import TYPE_CHECKING

from hitherto.draft.answers import Answers, Ask
from hitherto.lazy import imported_on_use

if TYPE_CHECKING:
    from hitherto.draft.drafting import Draft, draft_spec, write_draft

__all__ = ["Answers", "Ask", "Draft", "draft_spec", "write_draft"]
__getattr__ = imported_on_use(__name__, dict.fromkeys(__all__, "drafting"))
