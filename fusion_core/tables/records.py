"""Records as plain JSON values and arrays, by a written list of their fields, and back again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from cattrs import Converter

from fusion_core.findings import FusionError

Arrays = dict[str, np.ndarray]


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
            name = f"array_{len(arrays)}"
            arrays[name] = value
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
        return _fields(_converter(self, arrays), self, kind, names, saved)


_hints = cache(get_type_hints)


def _fields(converter: Converter, schema: Schema, kind: type, names: str, saved: Mapping[str, Any]) -> dict[str, Any]:
    types = {name: schema.types.get((kind, name), _hints(kind)[name]) for name in names.split()}
    return {name: converter.structure(saved[name], annotation) for name, annotation in types.items()}


def _converter(schema: Schema, arrays: Arrays) -> Converter:
    """Reads JSON values as their annotations say. It refuses a wrong type, where cattrs would coerce it."""
    converter = Converter(detailed_validation=False)

    def record(saved: Any, kind: type) -> Any:
        check_keys(saved, schema.fields[kind].split())
        values = _fields(converter, schema, kind, schema.fields[kind], saved)
        try:
            return kind(**values)
        except FusionError as error:  # such as a rule that is not in today's catalogue
            raise NewerStudyError.of(f"it has a setting that is unknown here ({error})") from None

    def frame(saved: Mapping[str, Any], _: type) -> pd.DataFrame:
        return pd.DataFrame(
            {name: arrays[part] if isinstance(part, str) else _cells(part) for name, part in saved.items()}
        )

    converter.register_structure_hook_func(lambda kind: kind in schema.fields, record)
    converter.register_structure_hook_func(lambda kind: get_origin(kind) is Literal, _literal)
    converter.register_structure_hook_func(lambda kind: kind is np.ndarray, lambda name, _: arrays[name])
    converter.register_structure_hook(pd.DataFrame, frame)
    converter.register_structure_hook(float, lambda saved, _: np.nan if saved is None else saved + 0)
    for scalar in (str, int, bool):
        converter.register_structure_hook(scalar, _scalar)
    converter.register_structure_hook(
        float | str | None, lambda saved, kind: saved if saved is None else _scalar(saved, kind)
    )
    return converter


def _literal(saved: Any, kind: Any) -> Any:
    if saved not in get_args(kind):
        raise NewerStudyError.of(f'it has the unknown value "{saved}"')
    return saved


def _cells(column: list[Any]) -> list[Any]:
    return [tuple(cell) if isinstance(cell, list) else cell for cell in column]


def _scalar(saved: Any, _: Any) -> Any:
    if not isinstance(saved, str | int | float):
        raise TypeError(saved)
    return saved
