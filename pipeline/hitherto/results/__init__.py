"""What a project's run found, as plain data."""

from hitherto.results.backtest import Results

__all__ = ["Results"]
