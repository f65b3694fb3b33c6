"""Settings as the Python source that makes them."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from textwrap import indent

import numpy as np

_LINE = 100


def source(value: object) -> str:
    """Plain values, containers and dataclasses, with every field stated, broken over lines where they are long.

    >>> source({"horizon": np.float64(5), "events": ("dead",)})
    "{'horizon': 5.0, 'events': ('dead',)}"
    """
    if is_dataclass(value):
        arguments = [f"{field.name}={source(getattr(value, field.name))}" for field in fields(value)]
        return _enclosed(f"{type(value).__name__}(", arguments, ")")
    if isinstance(value, Mapping):
        return _enclosed("{", [f"{source(key)}: {source(item)}" for key, item in value.items()], "}", packed=True)
    if isinstance(value, tuple | list):
        items = [source(item) for item in value]
        if isinstance(value, list):
            return _enclosed("[", items, "]", packed=True)
        return f"({items[0]},)" if len(items) == 1 else _enclosed("(", items, ")", packed=True)
    return repr(value.item() if isinstance(value, np.generic) else value)


def _enclosed(opening: str, items: list[str], closing: str, packed: bool = False) -> str:
    """On one line if they fit; else one to a line, or if ``packed`` as many as fit."""
    if len(short := ", ".join(items)) <= _LINE and "\n" not in short:
        return opening + short + closing
    lines: list[str] = []
    for item in items:
        if packed and lines and len(lines[-1]) + len(item) < _LINE and "\n" not in lines[-1] + item:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{item},")
    return "\n".join([opening, *(indent(line, "    ") for line in lines), closing])
