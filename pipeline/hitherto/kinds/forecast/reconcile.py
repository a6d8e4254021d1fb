"""Makes the forecasts of series and of their groups add up, so that each level gains from the others."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from hitherto.kinds.forecast.kernels import Values


def reconcile(series: Values, groups: Values, members: sparse.csr_array, variances: Values, trust: Values) -> Values:
    """The series' forecasts, moved towards their groups' own by weighted least squares (MinT, with no covariances).

    Forecasts have a column a distance. `members` has a line a group and a column a series. A series moves in
    proportion to its error's variance. `trust`, from 0 to under 1, is how far a group alone would move its members'
    sum: it stands in for the group's variance, since the members' errors are seldom independent.
    """
    spread = members @ sparse.diags_array(variances)
    overlaps = spread @ members.T
    own = overlaps.diagonal()
    used = np.flatnonzero((trust > 0) & (own > 0))
    if not len(used):
        return series
    system = overlaps[used][:, used] + sparse.diags_array(own[used] * (1 - trust[used]) / trust[used])
    gaps = np.nan_to_num(groups - members @ np.nan_to_num(series))[used]
    return series + spread[used].T @ splu(sparse.csc_array(system)).solve(gaps)
