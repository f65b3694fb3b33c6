"""From bytes to a typed Table to a Dataset, with the checks for leaks and limits."""

from fusion_core.tables.dataset import Choices, Column, Dataset, inspect
from fusion_core.tables.preparing import make_dataset
from fusion_core.tables.reading import read_path, read_table, table_from_frame
from fusion_core.tables.table import ReadOptions, Table

__all__ = [
    "Choices",
    "Column",
    "Dataset",
    "ReadOptions",
    "Table",
    "inspect",
    "make_dataset",
    "read_path",
    "read_table",
    "table_from_frame",
]
