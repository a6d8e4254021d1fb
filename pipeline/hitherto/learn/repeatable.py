"""The conditions under which models are fitted and used."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits


@contextmanager
def repeatable() -> Iterator[None]:
    """One thread, because sums split over threads round differently, and a tree's split can turn on the last bit.

    Solvers are given a fixed number of steps on purpose, so their warnings about that are dropped. A notebook's
    own choice of scikit-learn's output is set aside meanwhile.
    """
    with (
        threadpool_limits(1),
        config_context(transform_output="default"),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        yield
