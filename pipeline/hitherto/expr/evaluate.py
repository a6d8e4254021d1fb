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
from hitherto.spec.expression import CONSTANTS, Expression
from hitherto.spec.tables import Column
from hitherto.text import normalize
from hitherto.time.calendar import Calendar

Columns = Callable[[str], pd.Series]

OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "log": np.log,
    "sqrt": np.sqrt,
    "min": np.minimum,
    "max": np.maximum,
    "coalesce": lambda value, other: np.where(np.isnan(value), other, value),
}


def evaluate(
    expression: Expression, columns: Columns, size: int, calendar: Calendar, declared: Mapping[str, Column]
) -> NDArray[np.float64]:
    """A number for each row: 1 or 0 for a condition, days for a difference of dates, missing for 1 / 0."""
    try:
        with np.errstate(all="ignore"):
            values = _Evaluator(columns, calendar, declared).number(expression.tree)
    except _Mismatch as mismatch:
        raise InputError(f'in "{expression}": {mismatch}') from None
    return np.broadcast_to(np.where(np.isfinite(values), values, np.nan), size)


def matches(
    expression: Expression,
    columns: Columns,
    size: int,
    calendar: Calendar,
    declared: Mapping[str, Column] | None = None,
) -> NDArray[np.bool_]:
    """Where a condition holds. Quoted text is spelled as the `declared` column that it is compared with is."""
    return _is_true(evaluate(expression, columns, size, calendar, declared or {}))


class _Mismatch(Exception):
    """Two values that cannot be compared or combined."""


def _is_true(values: Any) -> Any:
    return np.abs(values) > 0


def _is_date(value: Any) -> bool:
    return isinstance(value, pd.Series) and isinstance(value.dtype, pd.DatetimeTZDtype)


class _Evaluator:
    """Numbers and conditions are float arrays. Text, categories and dates are Series, and quoted text is `str`."""

    def __init__(self, columns: Columns, calendar: Calendar, declared: Mapping[str, Column]) -> None:
        self.declared = declared
        self.columns = columns
        self.calendar = calendar

    def number(self, node: ast.expr) -> Any:
        value = self.value(node)
        if isinstance(value, str | pd.Series):
            raise _Mismatch(f"{ast.unparse(node)} is not a number or a flag. Compare it with something.")
        return np.asarray(value, dtype=np.float64)

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=constant):
                return constant
            case ast.Name(id=name) if name in CONSTANTS:
                return CONSTANTS[name]
            case ast.Name(id=name):
                column = self.columns(name)
                return column.to_numpy(np.float64) if pd.api.types.is_numeric_dtype(column.dtype) else column
            case ast.BoolOp(op=op, values=parts):
                combine = operator.and_ if isinstance(op, ast.And) else operator.or_
                return reduce(combine, (_is_true(self.number(part)) for part in parts))
            case ast.UnaryOp(op=op, operand=operand):
                return ~_is_true(self.number(operand)) if isinstance(op, ast.Not) else -self.number(operand)
            case ast.BinOp(left=left, op=op, right=right):
                if isinstance(op, ast.Sub) and isinstance(left, ast.Name) and _is_date(later := self.value(left)):
                    return self.calendar.days_between(self.instants(self.value(right)), self.instants(later))
                return OPERATORS[type(op)](self.number(left), self.number(right))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return FUNCTIONS[name](*map(self.number, arguments))
            case ast.Compare(left=left, ops=ops, comparators=others):
                return reduce(operator.and_, map(self.condition, [left, *others], ops, others))
        raise AssertionError(f"the parser let {ast.dump(node)} through")

    def condition(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        value = self.value(left)
        present = np.asarray(pd.notna(value))
        if isinstance(op, ast.Is | ast.IsNot):
            return present if isinstance(op, ast.IsNot) else ~present
        if isinstance(right, ast.List | ast.Tuple):
            equal = (self.compare(value, operator.eq, self.value(item)) for item in right.elts)
            found = reduce(operator.or_, equal, np.False_)
            return present & (found if isinstance(op, ast.In) else ~found)
        other = self.value(right)
        return present & np.asarray(pd.notna(other)) & self.compare(value, OPERATORS[type(op)], other)

    def compare(self, left: Any, op: Callable[[Any, Any], Any], right: Any) -> Any:
        if _is_date(left) or _is_date(right):
            return op(self.instants(left), self.instants(right))
        if isinstance(right, pd.Series) and not isinstance(left, pd.Series):
            return self.compare(right, lambda a, b: op(b, a), left)
        if not isinstance(left, pd.Series):
            if isinstance(left, str) or isinstance(right, str):
                raise _Mismatch("a number or flag is compared with text. Remove the quotes.")
            return op(left, right)
        if isinstance(right, pd.Series):
            return np.asarray(op(left.astype("str").array, right.astype("str").array))
        if isinstance(right, int | float) and not isinstance(right, bool) and op in (operator.eq, operator.ne):
            right = str(right).removesuffix(".0")
        if not isinstance(right, str):
            raise _Mismatch(f'"{left.name}" holds text. Compare it with quoted text, or declare it a number.')
        if (column := self.declared.get(left.name)) and column.fold:
            right = normalize(pd.Series([right], dtype="str"), column.type, folded=True).iloc[0]
        codes, distinct = pd.factorize(left)
        return np.append(op(distinct.astype("str"), right), False)[codes]

    def instants(self, value: Any) -> Any:
        if _is_date(value):
            return self.calendar.instants(value)
        if isinstance(value, str) and pd.notna(time := pd.to_datetime(value, format="ISO8601", errors="coerce")):
            return self.calendar.instants([time])
        raise _Mismatch("a date goes with another date, or with one written like '2024-01-31'.")
