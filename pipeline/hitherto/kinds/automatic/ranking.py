"""Picks among more features than the budget allows."""

import numpy as np

from hitherto.kinds.automatic.forward import ForwardTest
from hitherto.spec.features import Feature, with_inputs

# One feature at a time says nothing of how features combine, so the first candidates are kept whatever it says.
KEPT_ON_TRUST = 0.2


def most_useful(features: dict[str, Feature], test: ForwardTest, budget: int) -> dict[str, Feature]:
    """Adds, one at a time, the feature that helps most forward in time and repeats those already chosen least."""
    idle = test.idle_dates()
    names = [name for name in features if name not in idle]
    relevance, likeness = np.sqrt(test.relevance()[names].to_numpy()), test.likeness().loc[names, names].to_numpy()

    chosen, repetition, waiting = set[str](), np.zeros(len(names)), np.ones(len(names), dtype=bool)
    while waiting.any() and len(chosen) < budget:
        merit = relevance * np.sqrt(np.maximum(1 - repetition**2, 0))
        best = int(np.argmax(waiting if len(chosen) < KEPT_ON_TRUST * budget else np.where(waiting, merit, -1)))
        waiting[best] = False
        wanted = chosen | with_inputs(features, [names[best]]).keys()
        if len(wanted) <= budget:
            chosen, repetition = wanted, np.maximum(repetition, likeness[best])
    return {name: feature for name, feature in features.items() if name in chosen}
