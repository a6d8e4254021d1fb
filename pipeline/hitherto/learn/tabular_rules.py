"""Rules for a label that is a number or a class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from hitherto.learn.encoding import FeatureRows
from hitherto.learn.estimators import by_class
from hitherto.learn.examples import Examples
from hitherto.learn.folds import Folds
from hitherto.learn.problem import Problem, Trial
from hitherto.learn.rules import TIE_BREAK, FittedRule, Form, Rule, credit_inputs, shortlist
from hitherto.spec.training import ModelSpec

Values = NDArray[np.float64]
SHORTLIST = 10
OWN_FORMS: dict[str, Form] = {"number": "as it is", "binary": "rising", "multiclass": "by value"}


@dataclass(frozen=True)
class TabularRule:
    fitted: FittedRule
    classes: int
    floor: float

    @classmethod
    def fit(cls, problem: Problem, rule: Rule, examples: Examples) -> "TabularRule":
        weights, median = examples.weights * examples.stands_for, problem.metric == "mae"
        fitted = FittedRule.fit(rule, problem.calendar, examples.features, _targets(examples), weights, median)
        return cls(fitted, len(examples.classes), -np.inf if rule.form == "as it is" else examples.floor)

    def predict(self, rows: FeatureRows) -> Values:
        values = self.fitted.predict(rows.features)
        if self.classes > 2:
            return values
        # Scaled down, so that the tie-break takes no probability past 1.
        return values[:, 0] / (1 + 2 * TIE_BREAK) if self.classes else np.maximum(values[:, 0], self.floor)

    def margin(self, rows: FeatureRows, output: int) -> Values:
        predicted = self.predict(rows)
        return logit(by_class(predicted)[:, output].clip(TIE_BREAK, 1 - TIE_BREAK)) if self.classes else predicted

    def attributions(self, rows: FeatureRows, output: int) -> Values:
        return credit_inputs(self.fitted.rule, self.margin(rows, output), rows.columns)


def rule_trials(problem: Problem, folds: Folds, line: ModelSpec) -> Iterator[Trial]:
    """The candidates come from the earlier rows alone, so that the winner is not just the luckiest of hundreds."""
    for rule in _candidates(problem, folds.training[-1] if folds else folds.examples, line):
        trial = Trial(rule.parameters(problem.descriptions), learned=rule)
        if folds:
            sides = zip(folds.training, folds.assessed, strict=True)
            held_out = np.concatenate([TabularRule.fit(problem, rule, train).predict(rows) for train, rows in sides])
            trial = replace(trial, held_out=held_out, loss=folds.loss(held_out))
        yield trial


def _candidates(problem: Problem, examples: Examples, line: ModelSpec) -> list[Rule]:
    if line.of:
        return [Rule(line.of, OWN_FORMS[problem.target])]
    columns = list(examples.features.columns.drop(["as_of", "label_known_at"]))
    # Unweighted, since sampling left the rare classes enough rows to be judged on.
    rules = shortlist(examples.features, _targets(examples), examples.weights, columns, SHORTLIST)
    if problem.target != "number":
        return rules
    numbers = [*(rule.of for rule in rules if rule.form != "by value"), *problem.rule_features]
    return [*rules, *(Rule(name, form) for name in dict.fromkeys(numbers) for form in ("as it is", "straight"))]


def _targets(examples: Examples) -> Values:
    """The number, the flag of the second class of two, or a flag for each of more."""
    if len(examples.classes) > 2:
        return np.eye(len(examples.classes))[examples.labels]
    return examples.labels.astype(float)[:, None]
