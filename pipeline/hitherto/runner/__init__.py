"""Deciding what is stale, and building it. Nothing heavy is imported until there is work to do."""

from hitherto.runner.runner import Runner
from hitherto.runner.states import Pending

__all__ = ["Pending", "Runner"]
