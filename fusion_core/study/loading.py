"""From a file or a data frame to a dataset, in one call."""

from pathlib import Path

import pandas as pd

from fusion_core.tables import Choices, Dataset, ReadOptions, make_dataset, read_path, table_from_frame


def load_dataset(
    source: str | Path | pd.DataFrame, choices: Choices | None = None, options: ReadOptions | None = None
) -> Dataset:
    """Read a table and run the guards. Whatever ``choices`` and ``options`` leave open is worked out."""
    table = (
        table_from_frame(source) if isinstance(source, pd.DataFrame) else read_path(source, options or ReadOptions())
    )
    return make_dataset(table, choices or Choices())
