"""The command line."""

from hitherto.machine import collect_garbage_seldom

__all__ = ["main"]


def main() -> None:
    collect_garbage_seldom()
    from dagster_hitherto.cli import app

    app.main()
