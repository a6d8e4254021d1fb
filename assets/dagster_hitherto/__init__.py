"""Hitherto's stages as Dagster assets, and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagster_hitherto.definitions import build_definitions

__all__ = ["build_definitions"]


def __getattr__(name: str) -> Any:
    """Imports Dagster on use, so that `hitherto --help` and an error in the YAML file do not wait for it."""
    if name != "build_definitions":
        raise AttributeError(f"module 'dagster_hitherto' has no attribute {name!r}")
    from dagster_hitherto.definitions import build_definitions

    return build_definitions
