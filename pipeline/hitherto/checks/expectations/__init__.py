"""Checks on each cutoff's rows and labels."""

from hitherto.checks.expectations.labels import label_verdicts
from hitherto.checks.expectations.tables import table_verdicts

__all__ = ["label_verdicts", "table_verdicts"]
