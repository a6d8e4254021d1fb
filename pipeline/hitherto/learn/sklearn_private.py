"""All that is used of scikit-learn's private parts. pyproject.toml caps its version for this file's sake."""

from typing import Any


def check_params(estimator: Any) -> None:
    """Raises the `ValueError` that `fit` would raise for a value that is not allowed."""
    for part in (estimator, *estimator.get_params().values()):
        if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
            part._validate_params()
