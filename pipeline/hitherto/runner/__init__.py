"""Deciding what is stale, and building it. Nothing heavy is imported until there is work to do."""

from hitherto.runner.ledger import Pending
from hitherto.runner.runner import Runner
from hitherto.runner.stages import check_names, stage_names, upstream_stages
from hitherto.runner.tenants import tenant_folder

__all__ = ["Pending", "Runner", "check_names", "stage_names", "tenant_folder", "upstream_stages"]
