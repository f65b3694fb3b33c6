"""Conditions and formulas on a row's own values. They are parsed, and never run as code.

Every value is a column: numbers, or text. True and false are 1 and 0, and whatever involves a missing value is missing.
"""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from fusion_core.findings import FusionError, unknown
from fusion_core.tables.prepare.dates import as_dates
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.wording import quoted

MOST_CHARACTERS, MOST_PARTS, DEEPEST = 5000, 500, 60
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OF_ONE = {"log": np.log, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_OF_SEVERAL = {"min": np.minimum, "max": np.maximum}
FUNCTIONS = (*_OF_ONE, *_OF_SEVERAL, "days", "missing")
_TEXT_OR_BACKTICKS = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`""")


class Expression:
    """A parsed expression over the named columns. ``inputs`` are those that it reads.

    >>> frame = pd.DataFrame({"age": [17.0, 40, np.nan], "tumour stage": ["I", "IV", "I"]})
    >>> Expression('age >= 18 or `tumour stage` == "IV"', frame.columns).of(frame).tolist()
    [0.0, 1.0, nan]
    """

    def __init__(self, text: str, columns: Iterable[str]) -> None:
        self.text, names, ticked = text.strip(), Names(columns), dict[str, str]()
        if len(self.text) > MOST_CHARACTERS:
            raise FusionError(f"An expression may have {MOST_CHARACTERS:,} characters. Split it into several.")

        def without_backticks(found: re.Match[str]) -> str:
            return found[1] or " " + ticked.setdefault(found[2], f"_ticked_{len(ticked)}") + " "

        try:
            self._tree = ast.parse(_TEXT_OR_BACKTICKS.sub(without_backticks, self.text).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._mistake("it cannot be read. Compare with ==, and put a name with spaces in backticks") from None
        parts = list(ast.walk(self._tree))
        if sum(isinstance(part, ast.expr) for part in parts) > MOST_PARTS:
            raise self._mistake(f"it has over {MOST_PARTS} parts. Split it into several")
        called = {part.func for part in parts if isinstance(part, ast.Call)}
        written = {stand_in: name for name, stand_in in ticked.items()}
        used = [part.id for part in parts if isinstance(part, ast.Name) and part not in called]
        self._columns = {word: names[written.get(word, word)] for word in used}
        self.inputs = tuple(dict.fromkeys(self._columns.values()))

    def of(self, frame: pd.DataFrame) -> pd.Series:
        """Its value in each row. What is undefined, as after a division by zero, is missing."""
        with np.errstate(all="ignore"):
            return self._value(self._tree, frame, 0)

    def holds(self, frame: pd.DataFrame) -> pd.Series:
        """1 where this condition is true, 0 where it is false, and NaN where a value is missing."""
        return self._truth(self.of(frame))

    def texts_compared(self) -> list[tuple[str, str]]:
        """Each column that it compares with a text, and that text."""
        found = []
        for part in ast.walk(self._tree):
            sides = [part.left, *part.comparators] if isinstance(part, ast.Compare) else []
            names = [self._columns[side.id] for side in sides if isinstance(side, ast.Name)]
            texts = [side.value for side in sides if isinstance(side, ast.Constant) and isinstance(side.value, str)]
            found += [(name, text) for name in names for text in texts]
        return found

    def _mistake(self, what: str) -> FusionError:
        return FusionError(f"In {quoted(self.text)}, {what}.")

    def _value(self, part: ast.expr, frame: pd.DataFrame, depth: int) -> pd.Series:
        if depth > DEEPEST:
            raise self._mistake("too much is nested. Split it into several")

        def value(inner: ast.expr) -> pd.Series:
            return self._value(inner, frame, depth + 1)

        def number(inner: ast.expr) -> pd.Series:
            return self._number(value(inner))

        match part:
            case ast.Name(id=word):
                return frame[self._columns[word]]
            case ast.Constant(value=str(text)):
                return pd.Series(text, frame.index, dtype="str")
            case ast.Constant(value=int(size) | float(size)) if abs(size) < 1e300:
                return pd.Series(float(size), frame.index)
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return -number(inner)
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return 1 - self._truth(value(inner))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                first, second = number(left), number(right)
                return _finite(_ARITHMETIC[type(sign)](first, second)).where(first.notna() & second.notna())
            case ast.BoolOp(op=word, values=inner_parts):
                return _joined([self._truth(value(inner)) for inner in inner_parts], isinstance(word, ast.Or))
            case ast.Compare(left=left, ops=signs, comparators=others) if all(type(s) in _COMPARISONS for s in signs):
                sides = [value(side) for side in (left, *others)]
                return _joined([self._compared(*step) for step in zip(sides, signs, sides[1:], strict=False)], False)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                truth, first, second = self._truth(value(test)), value(body), value(otherwise)
                if _is_number(first) != _is_number(second):
                    raise self._mistake("one branch gives a number and the other text")
                return first.where(truth == 1, second).where(truth.notna())
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._called(name, [value(argument) for argument in arguments])
        raise self._mistake(
            f"{quoted(ast.unparse(part))} is not allowed. Use + - * / **, comparisons, and, or, not, if"
        )

    def _called(self, name: str, arguments: list[pd.Series]) -> pd.Series:
        if name not in FUNCTIONS:
            raise unknown("function", name, FUNCTIONS)
        if name == "missing" and arguments:
            return pd.concat(arguments, axis=1).isna().any(axis=1).astype(float)
        if name == "days" and len(arguments) == 2:
            start, end = as_dates(*arguments)
            return pd.Series((end - start) / np.timedelta64(1, "D"), arguments[0].index)
        if name in _OF_ONE and len(arguments) == 1:
            return _finite(_OF_ONE[name](self._number(arguments[0])))
        if name in _OF_SEVERAL and len(arguments) > 1:
            return reduce(_OF_SEVERAL[name], map(self._number, arguments))
        raise self._mistake(f"{name} cannot take {len(arguments)} of the row's values")

    def _number(self, values: pd.Series) -> pd.Series:
        if not _is_number(values):
            raise self._mistake(f"{quoted(str(values.name or 'a part'))} is text where a number is needed")
        return values

    def _truth(self, values: pd.Series) -> pd.Series:
        if not _is_number(values) or not values.dropna().isin((0, 1)).all():
            raise self._mistake(f"{quoted(str(values.name or 'a part'))} is not true or false. Compare it with a value")
        return values

    def _compared(self, left: pd.Series, sign: ast.cmpop, right: pd.Series) -> pd.Series:
        known = left.notna() & right.notna()
        if not _is_number(left) and not _is_number(right) and isinstance(sign, ast.Eq | ast.NotEq):
            left, right = (side.map(fold, na_action="ignore") for side in (left, right))
        else:
            left, right = self._number(left), self._number(right)
        return _COMPARISONS[type(sign)](left, right).astype(float).where(known)


def _is_number(values: pd.Series) -> bool:
    return bool(values.dtype.kind == "f")


def _finite(values: Any) -> pd.Series:
    return values.where(np.isfinite(values))


def _joined(truths: list[pd.Series], either: bool) -> pd.Series:
    """All of these, or with ``either`` any. A missing part matters only where the others leave the answer open."""
    table, deciding = pd.concat(truths, axis=1), float(either)
    decided = (table == deciding).any(axis=1)
    return pd.Series(np.where(decided, deciding, 1 - deciding), table.index).where(decided | table.notna().all(axis=1))
