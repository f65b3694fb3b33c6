"""From a file or a data frame to a dataset, in one call."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from fusion_core.tables import Choices, Dataset, ReadOptions, Table, join_tables, read_path, table_from_frame
from fusion_core.tables.prepare.make_dataset import make_dataset

Readable: TypeAlias = str | Path | pd.DataFrame


def load_dataset(
    source: Readable,
    choices: Choices | None = None,
    options: ReadOptions | None = None,
    join: Sequence[Readable] = (),
    on: str | None = None,
) -> Dataset:
    """Read a table and run the guards. Whatever ``choices`` and ``options`` leave open is worked out.

    Each table of ``join`` becomes a source, matched by the column ``on``, or else by the one that they share. It takes
    the missing codes and percentages of ``options``. Data frames are called "table", "table 2" and so on.

    >>> load_dataset(pd.DataFrame({"age": [61, 47, 55, 70], "died": ["no", "no", "yes", "yes"]})).counts
    {'yes': 2, 'no': 2}
    """
    options = options or ReadOptions()
    shared = ReadOptions(missing=options.missing, percentages=options.percentages)
    others = [join] if isinstance(join, str | Path | pd.DataFrame) else join
    table = join_tables(_read(source, options), [_read(other, shared) for other in others], on)
    return make_dataset(table, choices or Choices())


def _read(source: Readable, options: ReadOptions) -> Table:
    return table_from_frame(source, options=options) if isinstance(source, pd.DataFrame) else read_path(source, options)
