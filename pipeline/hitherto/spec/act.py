"""The `act` section, which turns chances into a list of whom to act on."""

from typing import Annotated

from pydantic import Field, WithJsonSchema

from hitherto.spec.base import OneOrMany, Section
from hitherto.spec.expression import Expression

Amount = Annotated[Expression, WithJsonSchema({"type": ["number", "string"]})]


class Act(Section):
    """`training.top_k` is the list's capacity."""

    value: Amount = Field(default_factory=lambda: Expression.parse(1))
    """What a case is worth: a number, or an expression over features. Default: 1."""
    success: float = Field(1, gt=0, le=1)
    """The share of cases that acting changes. It is your assumption, until a control group has measured it."""
    cost: Amount = Field(default_factory=lambda: Expression.parse(0))
    """What acting on one row costs, in the unit of `value`: a number, or an expression over features. Default: 0."""
    skip: Expression | None = None
    """The rows never to list: a condition on features."""
    show: OneOrMany[str] = Field(default_factory=list)
    """Columns (`table.column`) to carry to the list, which then reach no model. A feature's name works too."""
    control: float = Field(0, ge=0, lt=1)
    """The share of the list that is left alone at random, to measure the effect of acting."""

    @property
    def expressions(self) -> dict[str, Expression]:
        return {name: each for name in ("value", "cost", "skip") if (each := getattr(self, name))}

    @property
    def names(self) -> set[str]:
        """The features that decide who is listed."""
        return {name for expression in self.expressions.values() for name in expression.names}
