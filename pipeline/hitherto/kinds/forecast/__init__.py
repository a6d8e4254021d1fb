"""The `forecast` kind: the values of many series at several distances ahead."""

from hitherto.kinds.forecast.kind import Forecast

__all__ = ["Forecast"]
