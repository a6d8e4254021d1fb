"""The small language of `where` and `expr`. It borrows Python's parser, and is never run as Python."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import core_schema

from hitherto.errors import suggest
from hitherto.spec.duration import WORDS

DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour", "minute")
UNITS = {f"{word}s": unit for unit, word in WORDS.items()}
"""The functions that make a number a duration, each with its unit."""
FUNCTIONS: dict[str, tuple[tuple[str, ...], str]] = {
    **dict.fromkeys(("abs", "log", "exp", "sqrt", "floor", "ceil", "round"), (("number",), "number")),
    **dict.fromkeys(("min", "max", "coalesce"), (("any", "any"), "same")),
    **dict.fromkeys(UNITS, (("number",), "duration")),
    **dict.fromkeys(DATE_PARTS, (("date",), "number")),
    **dict.fromkeys(("date", "week_start", "month_start"), (("date",), "date")),
    **dict.fromkeys(("lower", "upper"), (("text",), "text")),
    **dict.fromkeys(("length", "number"), (("text",), "number")),
    **dict.fromkeys(("contains", "starts_with", "ends_with"), (("text", "quoted text"), "flag")),
    "text": (("number",), "text"),
}
"""The types that each function takes, and the type that it gives."""
CONSTANTS = {"true": True, "false": False}
LONGEST = 10_000
DEEPEST = 100
_ALLOWED = (
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.Name, ast.Load),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)
_QUOTED_OR_DURATION = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?<![\w.])(\d+)(min|h|d|w|mo|y)\b""")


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
            tree = ast.parse(_with_durations_as_calls(text.replace("\n", " ")), mode="eval").body
            tree = _DottedNames().visit(tree)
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


class _DottedNames(ast.NodeTransformer):
    """`link.column` is one name, and no attribute of anything."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        return ast.Name(f"{node.value.id}.{node.attr}", ast.Load()) if isinstance(node.value, ast.Name) else node


def _with_durations_as_calls(text: str) -> str:
    """`30d` becomes `days(30)`, which Python's parser can read."""
    return _QUOTED_OR_DURATION.sub(lambda found: f"{WORDS[found[2]]}s({found[1]})" if found[1] else found[0], text)


def is_missing(node: ast.expr) -> bool:
    """Whether this is the word `missing`, which may stand on either side of `if ... else`."""
    return isinstance(node, ast.Name) and node.id == "missing"


def tested_for_missing(expression: Expression) -> list[str]:
    """The names before `is missing` or `is not missing`."""
    tests = (node for node in ast.walk(expression.tree) if isinstance(node, ast.Compare))
    tested = (node.left for node in tests if isinstance(node.ops[0], ast.Is | ast.IsNot))
    return [node.id for node in tested if isinstance(node, ast.Name) and node.id not in CONSTANTS]


def slice_of(node: ast.expr) -> slice:
    """The characters that `[2]`, `[0:3]` or `[-2:]` picks."""
    edges = (node.lower, node.upper, node.step) if isinstance(node, ast.Slice) else (node, None, None)
    if edges[2] or not all(edge is None or re.fullmatch(r"-?\d{1,9}", ast.unparse(edge)) for edge in edges):
        raise ValueError(f"[{ast.unparse(node)}] is no slice of text. Write whole numbers, like [0:3] or [-2:].")
    start, stop = (None if edge is None else ast.literal_eval(edge) for edge in edges[:2])
    if isinstance(node, ast.Slice) or start is None:
        return slice(start, stop)
    return slice(start, start + 1 or None)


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
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            if name not in FUNCTIONS:
                raise ValueError(f'the function "{name}" is not part of the language. {suggest(name, FUNCTIONS)}')
            if len(arguments) != len(takes := FUNCTIONS[name][0]):
                raise ValueError(f'"{ast.unparse(node)}" has the wrong arguments. Write {name}({", ".join(takes)}).')
            children = arguments
        case ast.IfExp(test=test, body=body, orelse=other):
            children = [test, *(choice for choice in (body, other) if not is_missing(choice))]
        case ast.Subscript(value=value, slice=picked):
            slice_of(picked)
            children = [value]
        case _ if isinstance(node, _ALLOWED):
            children = list(ast.iter_child_nodes(node))
        case _:
            raise ValueError(
                f'"{ast.unparse(node) or type(node).__name__}" is not part of the language. Use names, numbers, '
                "'text', arithmetic, comparisons, and, or, not, in [...], is missing, a if b else c, and functions."
            )
    return [name for child in children for name in _names(child, depth + 1)]
