"""All that is read from scikit-learn's private parts. pyproject.toml caps its version for this file's sake."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Tree(NamedTuple):
    """A line a node. Children come after their parent, and a leaf has no child above 0."""

    column: NDArray
    threshold: NDArray
    missing_left: NDArray
    left: NDArray
    right: NDArray
    size: NDArray
    value: NDArray


def boosted_trees(booster: Any, output: int = -1) -> list[Tree]:
    """A histogram booster's trees for one class, a tree a round."""
    fields = ("feature_idx", "num_threshold", "missing_go_to_left", "left", "right", "count", "value")
    return [Tree(*(trees[output].nodes[field] for field in fields)) for trees in booster._predictors]


def split_gains(booster: Any) -> list[tuple[NDArray, NDArray]]:
    """For each tree of a histogram booster, the column and the gain of each split."""
    splits = [tree.nodes[tree.nodes["is_leaf"] == 0] for trees in booster._predictors for tree in trees]
    return [(nodes["feature_idx"], nodes["gain"]) for nodes in splits]


def initial_score(booster: Any) -> float:
    return booster._baseline_prediction.item()


def check_params(estimator: Any) -> None:
    """Raises the `ValueError` that `fit` would raise for a value that is not allowed."""
    for part in (estimator, *estimator.get_params().values()):
        if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
            part._validate_params()
