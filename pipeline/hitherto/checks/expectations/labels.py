"""Checks on each cutoff's labels."""

from collections.abc import Mapping
from math import sqrt

import pandas as pd

from hitherto.checks.expectations.ranges import EARLIER_PERIODS, MIN_PERIODS, Figure, range_verdicts
from hitherto.checks.label_feed import feed_verdict
from hitherto.kinds.base import Kind
from hitherto.verdict import Verdict


def label_verdicts(kind: Kind, labels: Mapping[pd.Timestamp, pd.DataFrame]) -> dict[pd.Timestamp, list[Verdict]]:
    """`label_rate`, against the earlier cutoffs in `labels`, and `label_feed`, for each cutoff."""
    closed = {cutoff: frame[frame["label"].notna()] for cutoff, frame in sorted(labels.items())}
    verdicts = range_verdicts(_figures(kind, closed), closed, ["label_rate"])
    return {cutoff: [*verdicts[cutoff], feed_verdict(kind, labels[cutoff])] for cutoff in closed}


def _figures(kind: Kind, closed: dict[pd.Timestamp, pd.DataFrame]) -> list[Figure]:
    rates = [kind.label_rates(frame) if len(frame) else {} for frame in closed.values()]
    figures = []
    for index, cutoff in enumerate(closed):
        for what, rate in rates[index].items():
            earlier = [each[what] for each in rates[max(0, index - EARLIER_PERIODS) : index] if what in each]
            if len(earlier) >= MIN_PERIODS:
                least, most = min(each.mean for each in earlier), max(each.mean for each in earlier)
                chance = 3 * max(each.deviation for each in (*earlier, rate)) / sqrt(rate.rows)
                margin = (most - least) / 2 + chance
                low = max(0, least - margin) if min(least, rate.mean) >= 0 else least - margin
                figures.append(Figure(cutoff, "label_rate", what, rate.mean, low, most + margin))
    return figures
