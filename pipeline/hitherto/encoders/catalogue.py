"""Every encoder."""

from hitherto.encoders.registry import ENCODERS

__all__ = ["ENCODERS"]
