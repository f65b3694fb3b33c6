"""Orange's tables: text files whose three header rows give names, types and roles."""

import re
from dataclasses import replace

from fusion_core.tables.read.grid import RawTable
from fusion_core.tables.table import Declared

_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time", ""}
_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S*)( |$))*")


def as_orange(raw: RawTable) -> RawTable:
    """Take names, types and roles from Orange's three header rows, if a text file has them."""
    grid = raw.grid
    if raw.options.separator != "\t" or grid.numbers[:2].tolist() != [1, 2] or len(grid.numbers) < 3:
        return raw
    names, kinds = grid.row(0), grid.row(1)
    flags = grid.row(2) if grid.numbers[2] == 3 else [""] * len(names)
    typed = all(kind in _TYPES or " " in kind for kind in kinds) and any(k in _TYPES for k in kinds if k)
    if not typed or not all(_FLAGS.fullmatch(flag) for flag in flags):
        return raw

    def flagged(*roles: str) -> tuple[str, ...]:
        return tuple(name for name, flag in zip(names, flags, strict=True) if set(flag.split()) & set(roles))

    declared = Declared(
        target=next(iter(flagged("class", "c")), None),
        categorical=tuple(n for n, kind in zip(names, kinds, strict=True) if kind in ("d", "discrete") or " " in kind),
        ignored=flagged("meta", "m", "ignore", "i", "weight", "w"),
    )
    return replace(raw, format="tab", names=names, declared=declared, first_row=4)
