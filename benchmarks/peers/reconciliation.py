"""A peer of the totals: hierarchicalforecast's MinT, which reconciles the base forecasts that it is given.

python reconciliation.py BASE.npz RECONCILED.npz
"""

import sys

import numpy as np
from hierarchicalforecast.methods import MinTrace

given = np.load(sys.argv[1])
summing, base = given["summing"], given["base"]
series = np.arange(len(summing) - summing.shape[1], len(summing))
found = {
    method: MinTrace(method).fit_predict(S=summing, y_hat=base)["mean"][series] for method in ("ols", "wls_struct")
}
np.savez(sys.argv[2], **found)
