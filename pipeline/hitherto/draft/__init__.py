"""Drafting a spec from files or a database, behind `hitherto init`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hitherto.draft.answers import Answers, Ask

if TYPE_CHECKING:
    from hitherto.draft.drafting import Draft, draft_spec, write_draft

__all__ = ["Answers", "Ask", "Draft", "draft_spec", "write_draft"]


def __getattr__(name: str) -> Any:
    """Imported on use, so that `hitherto --help` needs no pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.drafting"), name)
