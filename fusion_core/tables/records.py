"""Records as plain JSON values and arrays, by a written list of their fields, and back again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from fusion_core.findings import FusionError

Arrays = dict[str, np.ndarray]
_Reader = Callable[[Any, Arrays], Any]


class NewerStudyError(FusionError):
    """The file is whole, but names something that this version does not know."""

    @classmethod
    def of(cls, what: str) -> "NewerStudyError":
        return cls(f"This study needs a newer Fusion Lab: {what}. Upgrade Fusion Lab to open it.")


def check_keys(saved: Mapping[str, Any], keys: Iterable[str]) -> None:
    """A key too many may change the meaning of the rest, so it is never passed over."""
    for key in saved.keys() - set(keys):
        raise NewerStudyError.of(f'it has the unknown field "{key}"')


@dataclass(frozen=True, eq=False)
class Schema:
    """``fields`` names, for each kind of record, what is saved of it. A field is read as its annotation says.

    ``types`` stands in for an annotation that is too loose for that. An array is put aside under a name, which takes
    its place in the JSON. A data frame is saved by columns, without its index, and NaN as null.
    """

    fields: Mapping[type, str]
    types: Mapping[tuple[type, str], Any] = field(default_factory=dict)

    def plain(self, value: Any, arrays: Arrays) -> Any:
        if type(value) in self.fields:
            return self.plain_fields(value, self.fields[type(value)], arrays)
        if isinstance(value, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = value
            return name
        if isinstance(value, pd.DataFrame):
            value = {name: part.to_numpy() if part.dtype.kind in "biuf" else list(part) for name, part in value.items()}
        if isinstance(value, Mapping):
            return {key: self.plain(item, arrays) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return [self.plain(item, arrays) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        return None if isinstance(value, float) and np.isnan(value) else value

    def plain_fields(self, record: Any, names: str, arrays: Arrays) -> dict[str, Any]:
        return {name: self.plain(getattr(record, name), arrays) for name in names.split()}

    def rebuild_fields(self, kind: type, names: str, saved: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
        """Some fields of a record of that kind. What is malformed raises one of Python's own errors."""
        return {name: read(saved[name], arrays) for name, read in _field_readers(self, kind, names).items()}


@cache
def _field_readers(schema: Schema, kind: type, names: str) -> dict[str, _Reader]:
    hints = get_type_hints(kind)
    return {name: _reader(schema, schema.types.get((kind, name), hints[name])) for name in names.split()}


@cache
def _reader(schema: Schema, kind: Any) -> _Reader:
    origin, parts = get_origin(kind), get_args(kind)
    if kind in schema.fields:
        return _record_reader(schema, kind)
    if origin in (Union, UnionType):
        kinds = [part for part in parts if part is not NoneType]
        some = _reader(schema, kinds[0]) if len(kinds) == 1 else _scalar
        return lambda saved, arrays: None if saved is None else some(saved, arrays)
    if origin in (Mapping, dict):
        item = _reader(schema, parts[1])
        return lambda saved, arrays: {key: item(value, arrays) for key, value in saved.items()}
    if origin is Sequence or (origin is tuple and parts[-1] is ...):
        item = _reader(schema, parts[0])
        return lambda saved, arrays: saved if isinstance(saved, str) else tuple(item(one, arrays) for one in saved)
    if origin is tuple:
        items = [_reader(schema, part) for part in parts]
        return lambda saved, arrays: tuple(read(one, arrays) for read, one in zip(items, saved, strict=True))
    if origin is Literal:
        return lambda saved, _: _one_of(saved, parts)
    readers: dict[Any, _Reader] = {np.ndarray: _array, pd.DataFrame: _frame, float: _number, Any: lambda v, _: v}
    return readers.get(kind, _scalar)


def _record_reader(schema: Schema, kind: type) -> _Reader:
    def read(saved: Any, arrays: Arrays) -> Any:
        check_keys(saved, schema.fields[kind].split())
        values = schema.rebuild_fields(kind, schema.fields[kind], saved, arrays)
        try:
            return kind(**values)
        except FusionError as error:  # such as a rule that is not in today's catalogue
            reason = str(error).partition(". ")[0].rstrip(".")
            raise NewerStudyError.of(f"in this one, {reason[0].lower()}{reason[1:]}") from None

    return read


def _one_of(saved: Any, known: tuple[Any, ...]) -> Any:
    if saved not in known:
        raise NewerStudyError.of(f'it has the unknown value "{saved}"')
    return saved


def _array(saved: str, arrays: Arrays) -> np.ndarray:
    return arrays[saved]


def _frame(saved: Mapping[str, Any], arrays: Arrays) -> pd.DataFrame:
    def cells(part: list[Any]) -> list[Any]:
        return [tuple(cell) if isinstance(cell, list) else cell for cell in part]

    return pd.DataFrame({name: arrays[part] if isinstance(part, str) else cells(part) for name, part in saved.items()})


def _number(saved: Any, _: Arrays) -> float:
    return np.nan if saved is None else saved + 0


def _scalar(saved: Any, _: Arrays) -> Any:
    if not isinstance(saved, str | int | float):
        raise TypeError(saved)
    return saved
