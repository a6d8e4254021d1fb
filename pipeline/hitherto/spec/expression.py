"""The small language of `where` and `expr`. It borrows Python's parser, and is never run as Python."""

import ast
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import core_schema

FUNCTIONS = {"abs": 1, "log": 1, "sqrt": 1, "min": 2, "max": 2, "coalesce": 2}
CONSTANTS = {"true": True, "false": False}
LONGEST = 10_000
DEEPEST = 100
_ALLOWED = (
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.Name, ast.Load),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Mod, ast.Pow),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)


@dataclass(frozen=True)
class Expression:
    text: str
    tree: ast.expr = field(compare=False, repr=False)
    names: tuple[str, ...] = field(compare=False, repr=False)

    @classmethod
    def parse(cls, text: Any) -> "Expression":
        if isinstance(text, Expression):
            return text
        text = str(text).strip()
        if len(text) > LONGEST:
            raise ValueError(f"the expression is longer than the limit of {LONGEST:,} characters. Split it up.")
        try:
            tree = ast.parse(text.replace("\n", " "), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            example = "amount > 0 and kind == 'a'"
            raise ValueError(f'cannot read "{text[:200]}". An expression looks like: {example}') from None
        return cls(text, tree, tuple(dict.fromkeys(_names(tree, 0))))

    def __and__(self, other: "Expression | None") -> "Expression":
        return self if other is None else Expression.parse(ast.unparse(ast.BoolOp(ast.And(), [self.tree, other.tree])))

    def __invert__(self) -> "Expression":
        return Expression.parse(ast.unparse(ast.UnaryOp(ast.Not(), self.tree)))

    def __str__(self) -> str:
        return self.text

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls.parse,
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.to_string_ser_schema(when_used="unless-none"),
        )


def _names(node: ast.AST, depth: int) -> list[str]:
    """The names that `node` reads. Refuses all syntax outside the language."""
    if depth > DEEPEST:
        raise ValueError(f"the expression nests deeper than the limit of {DEEPEST}. Split it up.")
    children: list[Any]
    match node:
        case ast.Name(id=name):
            return [] if name in CONSTANTS else [name]
        case ast.Constant(value=str() | int() | float()):
            return []
        case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot()], comparators=[ast.Name(id="missing")]):
            children = [left]
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.List(elts=items) | ast.Tuple(elts=items)]):
            children = [node.left, *items]
        case ast.Compare(ops=operators) if all(isinstance(operator, _ALLOWED) for operator in operators):
            children = [node.left, *node.comparators]
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if FUNCTIONS.get(name) == len(arguments):
            children = arguments
        case _ if isinstance(node, _ALLOWED):
            children = list(ast.iter_child_nodes(node))
        case _:
            raise ValueError(
                f'"{ast.unparse(node) or type(node).__name__}" is not part of the language. Use names, numbers, '
                f"'text', arithmetic, comparisons, and, or, not, in [...], is missing, and {', '.join(FUNCTIONS)}."
            )
    return [name for child in children for name in _names(child, depth + 1)]
