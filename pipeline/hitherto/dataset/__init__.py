"""A spec's tables, from their sources to a `History`."""

from hitherto.dataset.dataset import Dataset

__all__ = ["Dataset"]
