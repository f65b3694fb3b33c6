"""A DataFrame as cells, so that it is typed as a file would be."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import FusionError
from fusion_core.tables.limits import check_shape
from fusion_core.tables.read.cells import classify
from fusion_core.tables.read.formats.sheet_export import EXACT, cell_text
from fusion_core.tables.read.grid import CHUNK_CELLS, Grid, RawTable
from fusion_core.tables.table import Declared


def from_frame(frame: pd.DataFrame) -> RawTable:
    """A DataFrame, whose rows are numbered from 1."""
    height, width = frame.shape
    check_shape(height, width)
    if not frame.size:
        raise FusionError("The table has no rows or no columns.")
    floats = np.array([dtype == np.float64 for dtype in frame.dtypes])
    numbers = pa.array(frame.loc[:, floats].to_numpy(float).ravel("F"), from_pandas=True).cast(pa.string())
    parts = [pc.binary_join_element_wise(EXACT, numbers, "").fill_null("").cast(pa.large_string())]
    for cells in frame.loc[:, ~floats].astype(object).to_numpy(na_value=None).T:
        parts.append(pa.array([cell_text(cell) for cell in cells], parts[0].type))
    place = np.argsort(np.argsort(~floats, kind="stable"))
    by_row = pa.concat_arrays(parts).take((np.arange(height)[:, None] + place * height).ravel())
    chunks = (by_row.slice(start, CHUNK_CELLS) for start in range(0, len(by_row), CHUNK_CELLS))
    names = [" ".join(str(name).split()) for name in frame.columns]
    kinds = {n: dtype for n, dtype in zip(names, frame.dtypes, strict=True) if isinstance(dtype, pd.CategoricalDtype)}
    orders = {
        name: tuple(classify(pa.array(map(cell_text, dtype.categories), pa.large_string())).text.to_pylist())
        for name, dtype in kinds.items()
        if dtype.ordered
    }
    grid = Grid(chunks, range(1, height + 1), [width] * height)
    return RawTable("frame", grid, names=names, declared=Declared(categorical=tuple(kinds), orders=orders))
