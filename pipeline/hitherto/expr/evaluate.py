"""Evaluates `where` and `expr` over whole columns."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitherto.errors import InputError
from hitherto.expr.functions import (
    NUMBER_FUNCTIONS,
    TEXT_FUNCTIONS,
    Steps,
    add_steps,
    as_text,
    date_function,
    is_date,
    is_present,
    is_text,
    on_distinct,
)
from hitherto.spec.columns import Column
from hitherto.spec.expression import CONSTANTS, UNITS, Expression, is_missing, slice_of
from hitherto.spec.expression_types import type_of
from hitherto.text import normalize
from hitherto.time.calendar import NEVER, Calendar, Instants

Columns = Callable[[str], pd.Series]

OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(
    expression: Expression, columns: Columns, size: int, calendar: Calendar, declared: Mapping[str, Column]
) -> NDArray[np.float64]:
    """A number for each row: 1 or 0 for a condition, days for a difference of dates, missing for 1 / 0."""
    return _Evaluator(columns, size, calendar, declared, undecided=0.0).run(expression, "number")


def evaluate_on(features: pd.DataFrame, expression: Expression, calendar: Calendar) -> NDArray[np.float64]:
    """`evaluate` over the columns of a frame, such as rows with their features."""
    return evaluate(expression, features.__getitem__, len(features), calendar, {})


def matches(
    expression: Expression,
    columns: Columns,
    size: int,
    calendar: Calendar,
    declared: Mapping[str, Column] | None = None,
) -> NDArray[np.bool_]:
    """Where a condition holds. Quoted text is spelled as the `declared` column that it is compared with is."""
    return np.abs(evaluate(expression, columns, size, calendar, declared or {})) > 0


def column_from(
    expression: Expression, columns: Columns, size: int, calendar: Calendar, declared: Mapping[str, Column]
) -> pd.Series:
    """Numbers, text or dates. As in SQL, a condition that a missing value leaves undecided is missing."""
    values = _Evaluator(columns, size, calendar, declared, undecided=np.nan).run(expression)
    return pd.Series(calendar.stamps(values) if is_date(values) else values)


def _type_of_column(column: pd.Series) -> str:
    return "timestamp" if column.dtype.kind == "M" else "number" if column.dtype.kind in "biuf" else "text"


class _Evaluator:
    """Holds values in the forms that `expr.functions` describes. `undecided` is a comparison with a missing value."""

    def __init__(
        self, columns: Columns, size: int, calendar: Calendar, declared: Mapping[str, Column], undecided: float
    ) -> None:
        self.columns, self.size, self.calendar = columns, size, calendar
        self.declared, self.undecided = declared, undecided
        self.inputs: dict[str, pd.Series] = {}

    def run(self, expression: Expression, wanted: str | None = None) -> Any:
        self.inputs = {name: self.columns(name) for name in expression.names}
        try:
            type_of(expression, {name: _type_of_column(column) for name, column in self.inputs.items()}, wanted)
        except ValueError as error:
            raise InputError(str(error)) from None
        with np.errstate(all="ignore"):
            values = self.value(expression.tree)
        if is_text(values):
            return self.texts(values)
        return values if is_date(values) else np.broadcast_to(np.where(np.isfinite(values), values, np.nan), self.size)

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=str() as text):
                return text
            case ast.Constant(value=int() | float() as number):
                return np.float64(number if number < 2**1023 else np.inf)
            case ast.Name(id=name):
                return np.float64(CONSTANTS[name]) if name in CONSTANTS else self.column(self.inputs[name])
            case ast.BoolOp(op=op, values=parts):
                return reduce(_and if isinstance(op, ast.And) else _or, map(self.truth, parts))
            case ast.UnaryOp(op=op, operand=operand):
                return 1 - self.truth(operand) if isinstance(op, ast.Not) else -self.value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                return self.arithmetic(self.value(left), op, self.value(right))
            case ast.Compare(left=left, ops=ops, comparators=others):
                return reduce(_and, map(self.condition, [left, *others], ops, others))
            case ast.IfExp(test=test, body=body, orelse=other):
                choices = [None if is_missing(choice) else self.value(choice) for choice in (body, other)]
                return self.choose(self.truth(test), *choices)
            case ast.Subscript(value=texts, slice=picked):
                return on_distinct(self.texts(self.value(texts)), lambda each: each.str[slice_of(picked)])
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self.call(name, arguments)
        raise AssertionError(f"the parser let {ast.dump(node)} through")

    def column(self, column: pd.Series) -> Any:
        if column.dtype.kind == "M":
            return self.calendar.instants(column)
        return column.to_numpy(np.float64) if column.dtype.kind in "biuf" else column.reset_index(drop=True)

    def texts(self, value: str | pd.Series) -> pd.Series:
        if isinstance(value, str):
            return pd.Series(pd.Categorical.from_codes(np.zeros(self.size, np.int8), [value]))
        return value

    def instants(self, value: Any) -> Instants:
        if is_date(value):
            return value
        if pd.isna(time := pd.to_datetime(value, format="ISO8601", errors="coerce")):
            raise InputError(f"'{value}' is not a date. Write it like '2024-01-31'.")
        return self.calendar.instants([time])

    def spelled(self, value: Any, beside: ast.expr) -> Any:
        """Quoted text, folded if the column that it stands beside is."""
        column = self.declared.get(beside.id) if isinstance(beside, ast.Name) else None
        if column and column.fold and isinstance(value, str):
            return normalize(pd.Series([value], dtype="str"), column.type, folded=True).iloc[0]
        return value

    def truth(self, node: ast.expr) -> Any:
        value = self.value(node)
        return np.where(np.isnan(value), self.undecided, value != 0)

    def arithmetic(self, left: Any, op: ast.operator, right: Any) -> Any:
        if isinstance(right, Steps):
            steps = Steps(-right.counts, right.unit) if isinstance(op, ast.Sub) else right
            return add_steps(left, steps, self.calendar)
        if is_date(left):
            return self.calendar.days_between(self.instants(right), left)
        if is_text(left):
            return self.texts(left).astype("str") + self.texts(right).astype("str")
        return OPERATORS[type(op)](left, right)

    def choose(self, condition: Any, first: Any, second: Any) -> Any:
        """`first` where the condition holds and `second` where it does not. None stands for missing values."""
        condition = np.broadcast_to(condition, self.size)
        if is_text(first) or is_text(second):
            chosen = pd.Series(np.nan, range(self.size), dtype="str")
            for truth, choice in ((1, first), (0, second)):
                if choice is not None:
                    chosen = chosen.mask(condition == truth, self.texts(choice).astype("str"))
            return chosen
        absent = NEVER if is_date(first) or is_date(second) else np.nan
        choices = [absent if choice is None else choice for choice in (first, second)]
        return np.select([condition == 1, condition == 0], choices, absent)

    def call(self, name: str, arguments: list[ast.expr]) -> Any:
        first, *rest = map(self.value, arguments)
        if name in NUMBER_FUNCTIONS:
            return NUMBER_FUNCTIONS[name](first)
        if name in TEXT_FUNCTIONS:
            parts = [self.spelled(part, arguments[0]) for part in rest]
            found = on_distinct(self.texts(first), lambda texts: TEXT_FUNCTIONS[name](texts, *parts))
            return np.where(np.isnan(found), self.undecided, found) if parts else found
        if name in UNITS:
            return Steps(first, UNITS[name])
        if name == "text":
            return as_text(np.broadcast_to(first, self.size))
        if name == "coalesce":
            return self.choose(is_present(first), first, rest[0])
        if name in ("min", "max"):
            extreme = (np.minimum if name == "min" else np.maximum)(first, rest[0])
            return self.choose(is_present(first) & is_present(rest[0]), extreme, None)
        return date_function(name, first, self.calendar)

    def condition(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        value = self.value(left)
        if isinstance(op, ast.Is | ast.IsNot):
            return np.asarray(is_present(value) == isinstance(op, ast.IsNot), dtype=np.float64)
        if isinstance(right, ast.List | ast.Tuple):
            equal = (self.compare(value, operator.eq, self.operand(item, left, value)) for item in right.elts)
            found = reduce(operator.or_, equal, np.False_)
            return np.where(is_present(value), found == isinstance(op, ast.In), self.undecided)
        other = self.operand(right, left, value)
        value = self.operand(left, right, other) if isinstance(left, ast.Constant) else value
        value = value.days if isinstance(value, Steps) else value
        holds = self.compare(value, OPERATORS[type(op)], other)
        return np.where(is_present(value) & is_present(other), holds, self.undecided)

    def operand(self, node: ast.expr, other: ast.expr, other_value: Any) -> Any:
        """One side of a comparison, in the form of the other: `store == 7` compares ids."""
        if isinstance(node, ast.Constant) and is_text(other_value):
            text = node.value if isinstance(node.value, str) else str(node.value).removesuffix(".0")
            return self.spelled(text, other)
        value = self.value(node)
        return value.days if isinstance(value, Steps) else value

    def compare(self, left: Any, op: Callable[[Any, Any], Any], right: Any) -> Any:
        if is_date(left) or is_date(right):
            return op(self.instants(left), self.instants(right))
        if isinstance(right, pd.Series) and not isinstance(left, pd.Series):
            return self.compare(right, lambda a, b: op(b, a), left)
        if not isinstance(left, pd.Series):
            return op(left, right)
        if isinstance(right, pd.Series):
            return np.asarray(op(left.astype("str").array, right.astype("str").array))
        return on_distinct(left, lambda texts: op(texts, right)) == 1


def _and(left: Any, right: Any) -> Any:
    """False if either is, though the other be undecided."""
    return np.where((left == 0) | (right == 0), 0.0, left * right)


def _or(left: Any, right: Any) -> Any:
    return 1 - _and(1 - left, 1 - right)
