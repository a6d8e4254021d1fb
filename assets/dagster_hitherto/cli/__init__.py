"""The command line."""

from dagster_hitherto.cli.app import main

__all__ = ["main"]
