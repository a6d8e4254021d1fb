"""Checks on a partition: leaks, data quality and drift."""
