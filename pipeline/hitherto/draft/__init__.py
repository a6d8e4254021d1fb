"""Drafting a spec from files or a database, behind `hitherto init`."""

from typing import TYPE_CHECKING

from hitherto.draft.answers import Answers, Ask
from hitherto.lazy import lazy_exports

if TYPE_CHECKING:
    from hitherto.draft.drafting import Draft, draft_spec, write_draft

__all__ = ["Answers", "Ask", "Draft", "draft_spec", "write_draft"]
__getattr__ = lazy_exports(__name__, Draft="drafting", draft_spec="drafting", write_draft="drafting")
