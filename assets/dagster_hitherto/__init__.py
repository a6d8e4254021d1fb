"""Hitherto's stages as Dagster assets, and the command line."""

from typing import TYPE_CHECKING

from hitherto.lazy import lazy_exports

if TYPE_CHECKING:
    from dagster_hitherto.definitions import build_definitions

__all__ = ["build_definitions"]
__getattr__ = lazy_exports(__name__, build_definitions="definitions")
