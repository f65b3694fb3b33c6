"""From bytes, a path or a DataFrame to a Table."""

import io
from pathlib import Path

import pandas as pd

from fusion_core.tables.table import ReadOptions, Table


def read_table(data: bytes, name: str, options: ReadOptions = ReadOptions()) -> Table:
    return table_from_frame(pd.read_csv(io.BytesIO(data)), name)


def read_path(path: str | Path, options: ReadOptions = ReadOptions()) -> Table:
    return read_table(Path(path).read_bytes(), Path(path).name, options)


def table_from_frame(frame: pd.DataFrame, name: str = "table") -> Table:
    frame = frame.astype({c: float if t.kind in "fiu" else "str" for c, t in frame.dtypes.items()}).copy()
    return Table(name, "text", frame.set_axis(range(2, len(frame) + 2)), ReadOptions(",", ".", 1))
