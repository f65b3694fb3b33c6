"""Sources that name and type their own columns: ARFF, Orange, SPSS and DataFrames."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import FusionError
from fusion_core.tables.limits import MAX_CELLS, MAX_ROWS, check_shape
from fusion_core.tables.read.cells import classify
from fusion_core.tables.read.delimited import lines_of
from fusion_core.tables.read.grid import CHUNK_CELLS, Grid, RawTable
from fusion_core.tables.read.sheet_export import EXACT, cell_text
from fusion_core.tables.table import Declared, ReadOptions

SPSS = (b"$FL2", b"$FL3")

_ATTRIBUTE = re.compile(r"""(@attribute)\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I)
_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time", ""}
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S*)( |$))*")


def is_arff(data: bytes, encoding: str) -> bool:
    """Whether the first line that is not a comment names a relation."""
    lines = (line.strip() for line in lines_of(data, encoding))
    return next((line for line in lines if line and line[0] != "%"), "")[:9].lower() == "@relation"


def read_arff(data: bytes, encoding: str) -> RawTable:
    """A WEKA file, dense or sparse."""
    import arff

    starts = [line.lstrip()[:2].lower() for line in lines_of(data, encoding)]
    check_shape(sum(start[:1] not in ("", "%", "@") for start in starts), starts.count("@a"))
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for line in lines_of(data, encoding):
            number += 1
            yield _plain_arff(line.strip())

    try:
        content = arff.load(lines(), return_type=arff.DENSE_GEN)
        grid = Grid.from_rows((number, [cell_text(cell) for cell in row]) for row in content["data"])
    except FusionError:
        raise
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        fault = {
            arff.BadDataFormat: "does not have one value for each attribute",
            arff.BadNominalValue: "has a category that its attribute does not list",
            arff.BadNumericalValue: "has text where a number is declared",
        }.get(type(error), "is not valid ARFF")
        raise FusionError(f"The ARFF file cannot be read: line {number} {fault}. Mend that line.") from None
    names = [name for name, _ in content["attributes"]]
    nominal = tuple(name for name, kind in content["attributes"] if isinstance(kind, list))
    return RawTable("arff", grid, ReadOptions(encoding=encoding), names, declared=Declared(categorical=nominal))


def _plain_arff(line: str) -> str:
    """A line as the library needs it: it rejects dates and stray spaces, and would cut decimals off an integer."""
    if attribute := _ATTRIBUTE.fullmatch(line):
        kind = re.sub(r"(?i)^integer$", "numeric", re.sub(r"(?i)^date\b.*", "string", attribute[3]))
        return f"{attribute[1]} {attribute[2]} {kind}"
    if line.lower().startswith("@relation"):
        return "@relation table"
    return line if "'" in line or '"' in line else ",".join(cell.strip() for cell in line.split(","))


def as_orange(source: RawTable) -> RawTable:
    """Take names, types and roles from Orange's three header rows, if a text file has them."""
    grid = source.grid
    if source.options.separator != "\t" or grid.numbers[:2].tolist() != [1, 2] or len(grid.numbers) < 3:
        return source
    names, kinds = grid.row(0), grid.row(1)
    flags = grid.row(2) if grid.numbers[2] == 3 else [""] * len(names)
    typed = all(kind in _ORANGE_TYPES or " " in kind for kind in kinds) and any(k in _ORANGE_TYPES for k in kinds if k)
    if not typed or not all(_ORANGE_FLAGS.fullmatch(flag) for flag in flags):
        return source

    def flagged(*roles: str) -> tuple[str, ...]:
        return tuple(name for name, flag in zip(names, flags, strict=True) if set(flag.split()) & set(roles))

    declared = Declared(
        target=next(iter(flagged("class", "c")), None),
        categorical=tuple(n for n, kind in zip(names, kinds, strict=True) if kind in ("d", "discrete") or " " in kind),
        ignored=flagged("meta", "m", "ignore", "i", "weight", "w"),
    )
    return replace(source, format="tab", names=names, declared=declared, first_row=4)


def read_spss(data: bytes) -> RawTable:
    """An SPSS file, with its value labels in place of their codes and its user-defined missing values as gaps."""
    import pyreadstat

    try:
        _, about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True)
        width = about.number_columns or 1
        check_shape(about.number_rows or 0, width)
        frame, about = pyreadstat.read_sav(io.BytesIO(data), row_limit=min(MAX_ROWS, MAX_CELLS // width) + 1)
    except FusionError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise FusionError("The SPSS file is damaged or has a password. Save it again, or export it as CSV.") from None
    labelled = pyreadstat.set_value_labels(frame, about, formats_as_category=False)
    return replace(from_frame(labelled), format="sav")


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
    names = [str(name) for name in frame.columns]
    kinds = {n: dtype for n, dtype in zip(names, frame.dtypes, strict=True) if isinstance(dtype, pd.CategoricalDtype)}
    orders = {
        name: tuple(classify(pa.array(map(cell_text, dtype.categories), pa.large_string())).text.to_pylist())
        for name, dtype in kinds.items()
        if dtype.ordered
    }
    grid = Grid(chunks, range(1, height + 1), [width] * height)
    return RawTable("frame", grid, names=names, declared=Declared(categorical=tuple(kinds), orders=orders))
