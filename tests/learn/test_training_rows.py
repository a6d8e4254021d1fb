import pandas as pd
import pytest

from hitherto.learn.examples import why_untrainable

MONTHS = pd.Series(pd.date_range("2021-01-01", "2023-08-01", freq="MS", tz="UTC"))


def month(name):
    return pd.Timestamp(name, tz="UTC")


@pytest.fixture
def kind(visits):
    question = {"kind": "window", "of": "visits", "horizon": "1mo", "given": []}
    return lambda **training: (
        visits(rows=100, predict=question, population={"of": "visits"}, training=training).load().kind
    )


@pytest.mark.parametrize(
    ("training", "expected"),
    [
        ({"history": "3mo"}, {"2023-04": 1, "2023-05": 1, "2023-06": 1}),
        ({"history": "8mo", "every": "3mo"}, {"2022-12": 1, "2023-03": 1, "2023-06": 1}),
        ({"history": "2mo", "half_life": "31d"}, {"2023-05": 0.5, "2023-06": 1}),
        (
            {"history": "1mo", "seasonal": {"years": 2, "margin": 0, "weight": 3}},
            {"2021-07": 3, "2022-07": 3, "2023-06": 1},
        ),
        ({"history": "1mo", "seasonal": {"years": 1}}, {"2022-06": 2, "2022-07": 2, "2022-08": 2, "2023-06": 1}),
    ],
)
def test_training_settings_pick_and_weight_earlier_snapshots(kind, training, expected):
    problem = kind(**training)
    weights = pd.Series(problem.schedule.weights(MONTHS, month("2023-07")), MONTHS.dt.strftime("%Y-%m"))
    assert weights[weights > 0].to_dict() == expected
    assert problem.schedule.earliest_as_of(month("2023-07")) <= month(min(expected))


@pytest.mark.parametrize(
    ("training", "served_by"),
    [
        ({}, [7, 8, 9, 10, 11, 12]),
        ({"refit": "never"}, [7] * 6),
        ({"refit": "2mo"}, [7, 7, 9, 9, 11, 11]),
        ({"refit": "6w"}, [7, 7, 9, 9, 11, 11]),
        ({"holdout": "2023-10"}, [7, 8, 9, 10, 10, 10]),
        ({"holdout": "2023-10", "refit": "2mo"}, [7, 7, 9, 9, 9, 9]),
    ],
)
def test_refit_and_holdout_say_whose_models_serve_a_cutoff(kind, training, served_by):
    problem = kind(**training)
    assert [problem.schedule.fit_cutoff(month(f"2023-{number}")).month for number in range(7, 13)] == served_by


@pytest.mark.parametrize(
    ("labels", "target", "reason"),
    [
        ([1.0] * 9 + [None] * 5, "number", "only 9 labels had closed, and a model needs 10"),
        ([0.0] * 20, "binary", "20 of the 20 closed labels are 0, and a model needs 2 of another class"),
        (["a"] * 19 + ["b"], "multiclass", '19 of the 20 closed labels are "a", and a model needs 2 of another class'),
        ([0.0] * 18 + [1.0] * 2, "binary", None),
    ],
)
def test_too_little_history_or_one_class_is_explained(labels, target, reason):
    assert why_untrainable(pd.Series(labels), target) == reason
