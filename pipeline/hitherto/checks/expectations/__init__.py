"""Checks on each cutoff's rows and labels. The names of the checks can be had without importing pandas."""

from typing import TYPE_CHECKING

from hitherto.lazy import lazy_exports

if TYPE_CHECKING:
    from hitherto.checks.expectations.labels import label_verdicts
    from hitherto.checks.expectations.tables import table_verdicts

__all__ = ["LABEL_CHECKS", "TABLE_CHECKS", "label_verdicts", "table_verdicts"]

# Whether each check blocks.
TABLE_CHECKS = {"volume": False, "missing_share": False, "expectations": True}
LABEL_CHECKS = {"label_rate": False, "label_feed": True}

__getattr__ = lazy_exports(__name__, label_verdicts="labels", table_verdicts="tables")
