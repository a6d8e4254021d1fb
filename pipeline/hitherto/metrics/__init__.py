"""Metrics, and what they say when models, periods and groups are compared."""
