"""Which numbers a study takes for "not known" in a new patient."""

from dataclasses import replace

import pandas as pd

from fusion_core.tables.dataset import Dataset
from fusion_core.tables.new_patients.rows import new_rows_from_frame
from fusion_core.tables.spelling import is_number

_USUAL = [
    *(float(digit * length) for digit in "6789" for length in range(2, 8)),
    *(float("9" * length + last) for length in range(1, 6) for last in "012345678"),
    *(float("9" * length + part) for length in range(2, 6) for part in (".9", ".99")),
    *range(10),
]


def missing_codes(dataset: Dataset) -> dict[str, list[float]]:
    """For each numeric feature, the numbers that new rows are read as missing with. It asks the reader itself."""
    chosen = [entry.rpartition("=")[2] for entry in dataset.table.options.missing]
    tried = sorted({*_USUAL, *(-code for code in _USUAL), *(float(code) for code in chosen if is_number(code))})
    numeric = [name for name, column in dataset.features.items() if column.dtype.kind == "f"]
    rows = pd.DataFrame({name: tried if name in numeric else None for name in dataset.features}, range(len(tried)))
    dataset = replace(dataset, choices=replace(dataset.choices, derive={}, where=()))  # each is typed as it is
    read = new_rows_from_frame(rows, dataset).features
    return {str(name): rows[name][read[name].isna().to_numpy()].tolist() for name in numeric}
