"""The type of an expression, from the types of the names that it reads. No data is needed."""

import ast
from collections.abc import Mapping
from itertools import pairwise

from hitherto.spec.expression import CONSTANTS, FUNCTIONS, UNITS, Expression, is_missing

FAMILIES = {"flag": "number", "id": "text", "category": "text", "timestamp": "date"}
_EXAMPLES = {
    "number": "a number or a flag. Compare it with something.",
    "text": "text. Declare it a category, or write text(...) around a number.",
    "date": "a date. Declare it as a date or a timestamp.",
}


def family(column_type: str) -> str:
    """Number, text, date or duration: the types of one family mix freely."""
    return FAMILIES.get(column_type, column_type)


def type_of(expression: Expression, types: Mapping[str, str], wanted: str | None = None) -> str:
    """Flag, number, text, date, timestamp or duration. Raises `ValueError` where it is not of the `wanted` family."""
    checker = _Checker(types)
    try:
        return checker.require(expression.tree, wanted) if wanted else checker.type(expression.tree)
    except ValueError as error:
        raise ValueError(f'in "{expression}": {error}') from None


def is_quoted(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _unit(node: ast.expr) -> str | None:
    return UNITS.get(node.func.id) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


class _Checker:
    def __init__(self, types: Mapping[str, str]) -> None:
        self.types = types

    def require(self, node: ast.expr, wanted: str) -> str:
        return self.checked(node, self.type(node), wanted)

    def checked(self, node: ast.expr, found: str, wanted: str) -> str:
        if wanted == "quoted text" and not is_quoted(node):
            raise ValueError(f"{ast.unparse(node)} is not in quotes. Write the text to look for, like 'abc'.")
        if wanted in _EXAMPLES and family(found) != wanted:
            raise ValueError(f"{ast.unparse(node)} is not {_EXAMPLES[wanted]}")
        return found

    def type(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=value):
                return "text" if isinstance(value, str) else "flag" if isinstance(value, bool) else "number"
            case ast.Name(id=name):
                found = "flag" if name in CONSTANTS else self.types[name]
                return "text" if family(found) == "text" else found
            case ast.BoolOp(values=parts):
                for part in parts:
                    self.require(part, "number")
                return "flag"
            case ast.UnaryOp(op=op, operand=operand):
                self.require(operand, "number")
                return "flag" if isinstance(op, ast.Not) else "number"
            case ast.BinOp():
                return self.arithmetic(node)
            case ast.Compare():
                return self.comparison(node)
            case ast.IfExp(test=test, body=body, orelse=other):
                self.require(test, "number")
                return self.common([choice for choice in (body, other) if not is_missing(choice)])
            case ast.Subscript(value=value):
                return self.require(value, "text")
            case ast.Call(func=ast.Name(id=name), args=arguments):
                takes, gives = FUNCTIONS[name]
                if gives == "same":
                    found = self.common(arguments)
                    if found == "text" and name != "coalesce":
                        raise ValueError(f"{name} takes numbers or dates, not text.")
                    return found
                for argument, wanted in zip(arguments, takes, strict=True):
                    self.require(argument, wanted)
                return gives
        raise AssertionError(f"the parser let {ast.dump(node)} through")

    def common(self, choices: list[ast.expr]) -> str:
        """The type of a value that is one of these."""
        types = {self.type(choice) for choice in choices}
        families = set(map(family, types))
        if len(families) != 1 or "duration" in families:
            written = " and ".join(map(ast.unparse, choices)) or "the choices"
            raise ValueError(f"{written} must both be numbers, both text or both dates.")
        return types.pop() if len(types) == 1 else "timestamp" if "timestamp" in types else "number"

    def arithmetic(self, node: ast.BinOp) -> str:
        left, right = self.type(node.left), self.type(node.right)
        if family(left) == "date":
            if right == "duration" and isinstance(node.op, ast.Add | ast.Sub):
                return "timestamp" if _unit(node.right) in ("min", "h") else left
            if isinstance(node.op, ast.Sub) and (family(right) == "date" or is_quoted(node.right)):
                return "number"
            raise ValueError("a date takes + or - a duration, such as 30d or minutes(delay), or - another date.")
        if "duration" in (left, right):
            raise ValueError("a duration goes after a date, as in due + 30d or due + days(2 * weeks_late).")
        if left == right == "text" and isinstance(node.op, ast.Add):
            return "text"
        self.checked(node.left, left, "number")
        self.checked(node.right, right, "number")
        return "number"

    def comparison(self, node: ast.Compare) -> str:
        first = node.left, self.type(node.left)
        if first[1] == "duration" and isinstance(node.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn):
            raise ValueError("a duration goes after a date, or is compared with a difference of dates.")
        if isinstance(node.ops[0], ast.Is | ast.IsNot):
            return "flag"
        if isinstance(listed := node.comparators[0], ast.List | ast.Tuple):
            pairs = [(first, (item, self.type(item))) for item in listed.elts]
            is_equality = [True] * len(pairs)
        else:
            pairs = list(pairwise([first, *((other, self.type(other)) for other in node.comparators)]))
            is_equality = [isinstance(op, ast.Eq | ast.NotEq) for op in node.ops]
        for pair, equality in zip(pairs, is_equality, strict=True):
            _check_comparable({family(found): side for side, found in pair}, equality)
        return "flag"


def _check_comparable(sides: dict[str, ast.expr], is_equality: bool) -> None:
    """`sides` has each side of one comparison under its family."""
    if "duration" in sides:
        if "number" not in sides or _unit(sides["duration"]) in ("mo", "y"):
            raise ValueError("write it like paid - due > 30d, or with months like paid > due + 1mo.")
    elif len(sides) == 1:
        return
    elif "date" in sides:
        if "text" not in sides or not is_quoted(sides["text"]):
            raise ValueError("a date goes with another date, or with one written like '2024-01-31'.")
    elif is_quoted(sides["text"]):
        raise ValueError("a number or flag is compared with text. Remove the quotes.")
    elif not (is_equality and isinstance(number := sides["number"], ast.Constant) and type(number.value) is not bool):
        name = ast.unparse(sides["text"])
        raise ValueError(f'"{name}" holds text. Compare it with quoted text, or declare it a number.')
